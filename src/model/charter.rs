//! The templates that a project's charter starts from.

use crate::util::hash::compute_short_hash;

/// Existing charters are compared with this text, so it must not change.
pub(crate) const CHARTER_TEMPLATE: &str = "\
# Charter

- **Goal:** <the outcome that this project is for>
- **Non-goals:** <what it will not do>
- **Risk line:** <what always needs a human>
";

/// Existing charters are compared with this text, so it must not change.
pub(crate) const DIRECTION_SECTIONS: &str = "
## Who decides what

| Role | Decides alone | Records where | Never decides |
|---|---|---|---|
| Owner | The goal, the money, the end | `director reply` | Day-to-day steps |
| Direction | How to reach the goal | Decisions and handoffs | Anything past the risk line |
| House | Which direction gets attention | Mail | How a direction works |
| Builders | The details of one task | Commits and notes | Scope |

## What would end this direction

- <the result that means it is done>
- <the evidence that means it should stop>
";

/// The hashes of the lines in the template of Go Director 1.11.
const GO_TEMPLATE_LINE_HASHES: [&str; 3] = ["894c1a46", "d63124c5", "537541dd"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CharterTemplate {
    Plain,
    Direction,
}

impl CharterTemplate {
    pub(crate) fn to_text(self) -> String {
        match self {
            Self::Plain => CHARTER_TEMPLATE.to_owned(),
            Self::Direction => format!("{CHARTER_TEMPLATE}{DIRECTION_SECTIONS}"),
        }
    }
}

/// Returns whether `charter` has only lines from the templates of director or Go Director.
pub(crate) fn is_unedited_template(charter: &str) -> bool {
    charter.lines().map(str::trim).all(is_template_line)
}

fn is_template_line(line: &str) -> bool {
    line.is_empty()
        || line.starts_with("# CHARTER: ")
        || CHARTER_TEMPLATE
            .lines()
            .chain(DIRECTION_SECTIONS.lines())
            .any(|template_line| template_line == line)
        || GO_TEMPLATE_LINE_HASHES.contains(&compute_short_hash(&[line]).as_str())
}

pub(crate) fn has_direction_sections(charter: &str) -> bool {
    charter.contains("Who decides what")
}
