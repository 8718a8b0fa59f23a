//! Replaces the here-documents in director's texts, which Gemini CLI cannot use.

const HERE_DOCUMENT_START: &str = " - <<'EOF'";
pub(super) const HERE_DOCUMENT_RULE: &str =
    "Pass a body by quoted here-document, so that the shell runs nothing in it:";
const QUOTED_ARGUMENT_RULE: &str =
    r"Pass a body in single quotes, with '\'' for an apostrophe, so that the shell runs nothing in it:";

/// Rewrites the examples of `director emit` to quoted arguments.
///
/// Gemini CLI escapes `<` in a hook's context, and asks for approval of every redirection.
pub(super) fn replace_here_documents(text: &str) -> String {
    let mut output = String::new();
    let mut remaining_text = text;
    while let Some((before, after)) = remaining_text.split_once(&format!("{HERE_DOCUMENT_START}\n"))
        && let Some((body, rest)) = after.split_once("EOF\n")
    {
        output.extend([before, " '", body.trim(), "'\n"]);
        remaining_text = rest;
        // Stored text follows the protocol in a session's context.
        if before.contains(HERE_DOCUMENT_RULE) {
            break;
        }
    }
    output.push_str(remaining_text);
    output.replacen(HERE_DOCUMENT_RULE, QUOTED_ARGUMENT_RULE, 1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::view::session_start::PROTOCOL;

    #[test]
    fn rewritten_protocol_has_no_character_that_gemini_escapes() {
        let text = replace_here_documents(PROTOCOL);
        assert!(!text.contains(['<', '>']) && !text.contains("here-document"), "{text}");
        assert!(text.contains("--area AREA 'What was chosen, and why.'\n```\n"), "{text}");
    }

    #[test]
    fn stored_text_after_protocol_is_not_rewritten() {
        let stored_text = "> cat - <<'EOF'\n> a\n> EOF\n";
        assert!(replace_here_documents(&format!("{PROTOCOL}{stored_text}")).ends_with(stored_text));
    }
}
