//! The line that counts what a section omits.

use view_support::escape::format_name;
use view_support::{Filter, ledger};

use crate::lists::{ItemLists, ListKind};

const MAX_FOOTER_BYTES: usize = 70;
const MAX_AREA_LIST_BYTES: usize = 400;
/// Reserved for the count of the areas that are not named.
const OTHER_AREAS_BYTES: usize = 25;
const BYTES_PER_AREA: usize = 40;
const MAX_AREA_COUNT: u32 = 40;
const MAX_AREA_CHARS: usize = 30;

pub(crate) fn get_max_footer_bytes(lists: &ItemLists, kind: ListKind) -> usize {
    if kind != ListKind::Decisions {
        return MAX_FOOTER_BYTES;
    }
    MAX_FOOTER_BYTES + get_max_area_list_bytes(lists[kind].total_count)
}

fn get_max_area_list_bytes(decision_count: usize) -> usize {
    (OTHER_AREAS_BYTES + BYTES_PER_AREA * decision_count).min(MAX_AREA_LIST_BYTES)
}

/// Counts the events of the list from `end_index` on. Returns an empty string if there are none.
pub(crate) fn format_footer(
    lists: &ItemLists,
    kind: ListKind,
    end_index: usize,
    project_key: &str,
) -> String {
    let omitted_count = lists[kind].total_count - end_index;
    if omitted_count == 0 {
        return String::new();
    }
    let description = match kind {
        ListKind::OwnResumePoints => "of your resume points: `director render`".to_owned(),
        ListKind::Escalations => "escalation(s): `director open-items --all`".to_owned(),
        ListKind::Mail => "message(s): `director inbox`".to_owned(),
        ListKind::Pins => "pinned decision(s): `director render`".to_owned(),
        ListKind::OpenItems => "open item(s): `director open-items --all`".to_owned(),
        ListKind::OtherResumePoints => "resume point(s): `director render`".to_owned(),
        ListKind::Decisions => {
            let areas =
                format_area_counts(&count_omitted_decisions(lists, end_index, project_key), omitted_count);
            format!("decision(s): `director search WORDS`. By area: {areas}")
        }
    };
    format!("(+{omitted_count} more {description})\n")
}

fn count_omitted_decisions(
    lists: &ItemLists,
    end_index: usize,
    project_key: &str,
) -> Vec<(Option<String>, u32)> {
    let listed_items =
        lists[ListKind::Pins].items.iter().chain(&lists[ListKind::Decisions].items[..end_index]);
    let listed_ids: Vec<String> = listed_items.map(|item| item.id.clone()).collect();
    ledger::count_by_area(project_key, &Filter::decisions(), &listed_ids, MAX_AREA_COUNT)
}

/// Names as many areas as fit. The counts add up to `total_count`.
fn format_area_counts(area_counts: &[(Option<String>, u32)], total_count: usize) -> String {
    let mut text = String::new();
    let mut remaining_count = total_count;
    for (area, count) in area_counts {
        let name = match area {
            Some(area) => format_name(area, MAX_AREA_CHARS),
            None => "(no area)".to_owned(),
        };
        let cell = format!("{name} {count}, ");
        if text.len() + cell.len() + OTHER_AREAS_BYTES > get_max_area_list_bytes(total_count) {
            break;
        }
        text.push_str(&cell);
        remaining_count -= *count as usize;
    }
    if remaining_count > 0 {
        return format!("{text}(other areas) {remaining_count}");
    }
    text.trim_end_matches(", ").to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn area_that_is_not_one_word_is_quoted() {
        let counts = [(Some("api".to_owned()), 3), (None, 2), (Some("db 9, ops".to_owned()), 1)];
        assert_eq!(format_area_counts(&counts, 6), "api 3, (no area) 2, \"db 9, ops\" 1");
    }

    #[test]
    fn areas_that_do_not_fit_are_counted_together() {
        let counts = vec![(Some("a".repeat(MAX_AREA_CHARS)), 1); 20];
        let text = format_area_counts(&counts, 100);
        let named_count = text.matches(" 1, ").count();
        assert!(text.len() <= MAX_AREA_LIST_BYTES, "{text}");
        assert!(text.ends_with(&format!(", (other areas) {}", 100 - named_count)), "{text}");
    }
}
