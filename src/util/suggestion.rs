//! Suggestions for mistyped names.

/// Bounds the quadratic cost of the edit distance.
const MAX_INPUT_CHARS: usize = 200;

/// Returns a hint that names the candidate closest to `input`, or `fallback_hint` if there is none.
pub(crate) fn format_suggestion<'a>(
    input: &str,
    candidates: impl IntoIterator<Item = &'a str>,
    fallback_hint: &str,
) -> String {
    let input: String = input.chars().take(MAX_INPUT_CHARS).collect();
    let closest = candidates.into_iter().min_by_key(|candidate| {
        (!candidate.contains(&input), strsim::damerau_levenshtein(&input, candidate))
    });
    match closest {
        Some(candidate) => format!("did you mean {candidate}?"),
        None => fallback_hint.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suggestion_prefers_substring_then_edit_distance() {
        assert_eq!(format_suggestion("api", ["app", "acme-api-main"], ""), "did you mean acme-api-main?");
        assert_eq!(format_suggestion("brif", ["board", "brief"], ""), "did you mean brief?");
        assert_eq!(format_suggestion("brif", [], "nothing is installed"), "nothing is installed");
    }
}
