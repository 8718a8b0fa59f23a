//! `director board`: one line for each project.

use view_support::escape::format_cell;
use view_support::format::format_board_line;
use view_support::{Request, ledger};

view_support::export_view!(render_board);

fn render_board(request: &Request) -> Result<String, String> {
    let project_keys = ledger::projects();
    if project_keys.is_empty() {
        return Ok("(no projects)\n".to_owned());
    }
    let mut output = String::new();
    for project_key in &project_keys {
        let line = format_board_line(&ledger::standing(project_key), request.now);
        output.extend([project_key, " · ", &line]);
        let name = ledger::project_name(project_key);
        if name != *project_key {
            output.extend([" · name: ", &format_cell(&name, usize::MAX)]);
        }
        output.push('\n');
    }
    Ok(output)
}
