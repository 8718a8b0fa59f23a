//! Finds the parts of a text that can be the names of files.

const QUOTES: [char; 3] = ['`', '"', '\''];
const MAX_CANDIDATE_BYTES: usize = 300;
/// Conventional file names that have no extension and do not end in `file`.
const BARE_FILE_NAMES: [&str; 7] =
    ["AUTHORS", "BUILD", "CODEOWNERS", "COPYING", "LICENSE", "NOTICE", "README"];

/// Returns up to `max_count` distinct candidates: those in the words of `text`, then quoted ones.
pub(super) fn list_path_candidates(text: &str, max_count: usize) -> Vec<&str> {
    let mut list = CandidateList { candidates: Vec::new(), max_count };
    for word in text.split_whitespace() {
        if list.is_full() {
            break;
        }
        if word.contains("://") {
            continue;
        }
        // The whole word comes first, since a name can contain brackets or any letter.
        list.add_if_path_like(trim_word(word));
        for part in word.split(|character| !is_plain_path_character(character)) {
            list.add_if_path_like(part.trim_end_matches('.'));
        }
    }
    for quote in QUOTES {
        for quoted_text in text.split(quote).skip(1).step_by(2) {
            if list.is_full() {
                break;
            }
            if !quoted_text.contains("://") {
                list.add_if_path_like(remove_line_suffix(quoted_text));
            }
        }
    }
    list.candidates
}

struct CandidateList<'a> {
    candidates: Vec<&'a str>,
    max_count: usize,
}

impl<'a> CandidateList<'a> {
    fn is_full(&self) -> bool {
        self.candidates.len() >= self.max_count
    }

    fn add_if_path_like(&mut self, text: &'a str) {
        if !self.is_full() && is_path_like(text) && !self.candidates.contains(&text) {
            self.candidates.push(text);
        }
    }
}

fn is_plain_path_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '/' | '.' | '_' | '-' | '+')
}

/// Removes the quotes, brackets and punctuation around `word`, and a line number.
fn trim_word(word: &str) -> &str {
    let start = word.trim_start_matches(|character: char| {
        !character.is_alphanumeric() && !matches!(character, '/' | '.' | '_')
    });
    remove_line_suffix(start).trim_end_matches(|character: char| !character.is_alphanumeric())
}

/// Removes `:12`, `:12:5`, `::item` or `#L12`.
fn remove_line_suffix(text: &str) -> &str {
    text.split([':', '#']).next().unwrap_or_default()
}

/// A plain word is not a mention, even if a file has that name.
fn is_path_like(text: &str) -> bool {
    if text.len() > MAX_CANDIDATE_BYTES || !text.contains(char::is_alphabetic) {
        return false;
    }
    if text.contains(['/', '.']) {
        return true;
    }
    BARE_FILE_NAMES.contains(&text) || (text.ends_with("file") && text.starts_with(char::is_uppercase))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn candidates_include_name_without_its_decoration() {
        let cases = [
            ("See src/a.rs.", "src/a.rs"),
            ("at src/a.rs:12:5, and", "src/a.rs"),
            ("(`src/a.rs:12-20`)", "src/a.rs"),
            ("**src/a.rs**?", "src/a.rs"),
            ("“src/a.rs”", "src/a.rs"),
            ("[the module](src/a.rs#L3)", "src/a.rs"),
            ("a.rs,b.rs", "b.rs"),
            ("src/a.rs's tests", "src/a.rs"),
            ("@src/a.rs", "src/a.rs"),
            ("in '.env.example'", ".env.example"),
            ("(app/[id]/page.tsx:4)", "app/[id]/page.tsx"),
            ("docs/résumé.md;", "docs/résumé.md"),
            ("修改了src/a.rs。", "src/a.rs"),
            ("read `docs/user guide.md:3` first", "docs/user guide.md"),
            ("the Makefile.", "Makefile"),
        ];
        for (text, expected) in cases {
            assert!(list_path_candidates(text, 10).contains(&expected), "{text}");
        }
    }

    #[test]
    fn prose_numbers_and_urls_are_not_candidates() {
        let text = "We build and test 1.5 times. The file is at https://git.example/src/a.rs today.";
        assert_eq!(list_path_candidates(text, 10), [""; 0]);
    }

    #[test]
    fn candidates_are_distinct_and_bounded() {
        assert_eq!(list_path_candidates("a.rs a.rs b.rs c.rs", 2), ["a.rs", "b.rs"]);
    }
}
