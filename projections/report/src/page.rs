//! The document that wraps the report.

use page_support::BASE_STYLESHEET;
use page_support::html::escape_html;
use page_support::time::{format_local_time, render_time};

const STYLESHEET: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

/// `report --open` and redaction recognize a report file by its first two lines.
pub(crate) fn render_page(main_html: &str, omitted_count: usize, now: u32) -> String {
    let title_html = escape_html(&format_local_time(now));
    let time_html = render_time(now);
    format!(
        r#"<!doctype html>
<!-- director report -->
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>Director report, {title_html}</title>
<style>{BASE_STYLESHEET}{STYLESHEET}</style>
<header><h1>Director <small>as of {time_html}</small></h1>
<input id="filter" type="search" placeholder="Filter by word, project or date" aria-label="Filter the entries" autocomplete="off">
<output id="matches" data-omitted-count="{omitted_count}"></output></header>
<main>{main_html}</main>
<script type="module">{SCRIPT}</script>
</html>
"#
    )
}
