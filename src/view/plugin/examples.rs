//! The template examples that `plugin add NAME` installs and `plugin new --from NAME` copies.

use itertools::Itertools;

use crate::util::error::{Error, Result};

#[derive(Debug)]
pub(super) struct Example {
    pub(super) name: &'static str,
    pub(super) template: &'static str,
    /// The output for the sample log.
    pub(super) expected_output: &'static str,
}

macro_rules! embed_example {
    ($name:literal) => {
        Example {
            name: $name,
            template: include_str!(concat!("../../../plugins-examples/", $name, "/", $name, ".j2")),
            expected_output: include_str!(concat!("../../../plugins-examples/", $name, "/test/expected.txt")),
        }
    };
}

static EXAMPLES: [Example; 4] = [
    embed_example!("changelog"),
    embed_example!("readback"),
    embed_example!("standup"),
    embed_example!("team-brief"),
];

pub(super) fn find_example(name: &str) -> Result<&'static Example> {
    if let Some(example) = EXAMPLES.iter().find(|example| example.name == name) {
        return Ok(example);
    }
    let hint = format!("the examples are {}", EXAMPLES.iter().map(|example| example.name).join(", "));
    Err(Error::new_usage(format!("\"{name}\" is not an example plugin")).with_hint(hint))
}
