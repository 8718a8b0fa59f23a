//! Splits text into words, and reduces words to terms. Queries and events share this.

use std::borrow::Cow;
use std::ops::Range;

use frostem::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

const MAX_WORD_BYTES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum WordKind {
    /// A plain word, or an identifier without its underscores.
    Whole,
    /// `rate` or `limit` in `rateLimit`.
    IdentifierPart,
    /// One of several adjacent characters of a script that has no spaces. Each pair of them is a whole word.
    Character,
}

#[derive(Debug)]
pub(crate) struct Word<'a> {
    /// Lowercase, and without diacritics.
    pub(crate) text: &'a str,
    pub(crate) kind: WordKind,
    /// The position in the original text, in bytes.
    pub(crate) range: Range<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum CharacterClass {
    Separator,
    Alphanumeric,
    Unspaced,
}

/// Calls `visitor` for each word of `text`.
pub(crate) fn visit_words(text: &str, visitor: impl FnMut(&Word)) {
    let mut splitter = WordSplitter { text, buffer: String::new(), visitor };
    let mut run_class = CharacterClass::Separator;
    let mut run_start = 0;
    for (offset, character) in text.char_indices() {
        let class = classify_character(character, run_class);
        if class != run_class {
            splitter.split_run(run_class, run_start..offset);
            run_class = class;
            run_start = offset;
        }
    }
    splitter.split_run(run_class, run_start..text.len());
}

/// Returns the term for the text of a [`Word`]. It starts with the same byte.
pub(crate) fn stem_word(word: &str) -> Cow<'_, str> {
    if word.len() <= 2 || !word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return Cow::Borrowed(word);
    }
    Stemmer::new(Algorithm::English).stem(word)
}

struct WordSplitter<'a, Visitor> {
    text: &'a str,
    buffer: String,
    visitor: Visitor,
}

impl<Visitor: FnMut(&Word)> WordSplitter<'_, Visitor> {
    fn split_run(&mut self, class: CharacterClass, range: Range<usize>) {
        match class {
            CharacterClass::Separator => {}
            CharacterClass::Alphanumeric => self.split_identifier(range),
            CharacterClass::Unspaced => self.split_into_pairs(range),
        }
    }

    fn split_identifier(&mut self, range: Range<usize>) {
        self.visit_word(WordKind::Whole, range.clone());
        let identifier = &self.text[range.clone()];
        if range.len() > MAX_WORD_BYTES * 2
            || identifier.bytes().skip(1).all(|byte| byte.is_ascii_lowercase())
        {
            return;
        }
        let mut part_start = range.start;
        let mut previous = None;
        for (offset, character) in identifier.char_indices() {
            if previous.is_some_and(|previous| is_part_boundary(previous, &identifier[offset..])) {
                self.visit_word(WordKind::IdentifierPart, part_start..range.start + offset);
                part_start = range.start + offset;
            }
            previous = Some(character);
        }
        if part_start > range.start {
            self.visit_word(WordKind::IdentifierPart, part_start..range.end);
        }
    }

    fn split_into_pairs(&mut self, range: Range<usize>) {
        let mut boundaries = Vec::new();
        for (offset, character) in self.text[range.clone()].char_indices() {
            if !is_combining_mark(character) {
                boundaries.push(range.start + offset);
            }
        }
        boundaries.push(range.end);
        if boundaries.len() <= 2 {
            return self.visit_word(WordKind::Whole, range);
        }
        for (index, &[start, end]) in boundaries.array_windows().enumerate() {
            if let Some(&pair_end) = boundaries.get(index + 2) {
                self.visit_word(WordKind::Whole, start..pair_end);
            }
            self.visit_word(WordKind::Character, start..end);
        }
    }

    fn visit_word(&mut self, kind: WordKind, range: Range<usize>) {
        self.buffer.clear();
        append_folded_text(&mut self.buffer, &self.text[range.clone()]);
        self.buffer.truncate(self.buffer.floor_char_boundary(MAX_WORD_BYTES));
        if !self.buffer.is_empty() {
            (self.visitor)(&Word { text: &self.buffer, kind, range });
        }
    }
}

fn classify_character(character: char, previous_class: CharacterClass) -> CharacterClass {
    if character.is_ascii_alphanumeric() || character == '_' {
        return CharacterClass::Alphanumeric;
    }
    if character.is_ascii() {
        return CharacterClass::Separator;
    }
    if is_combining_mark(character) {
        return previous_class;
    }
    if !character.is_alphanumeric() {
        return CharacterClass::Separator;
    }
    match character {
        // Thai and Lao, Myanmar, Khmer
        '\u{0E00}'..='\u{0EFF}' | '\u{1000}'..='\u{109F}' | '\u{1780}'..='\u{17FF}'
        // Kana and Han, Hangul, compatibility Han, half-width Kana, supplementary Han
        | '\u{3005}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7AF}' | '\u{F900}'..='\u{FAFF}'
        | '\u{FF66}'..='\u{FF9F}' | '\u{20000}'..='\u{3FFFF}' => CharacterClass::Unspaced,
        _ => CharacterClass::Alphanumeric,
    }
}

/// Returns whether a part of an identifier starts at `rest`, which follows the character `previous`.
fn is_part_boundary(previous: char, rest: &str) -> bool {
    let mut characters = rest.chars();
    let Some(current) = characters.next() else {
        return false;
    };
    if previous == '_' || previous.is_ascii_digit() != current.is_ascii_digit() {
        return true;
    }
    if !current.is_uppercase() {
        return false;
    }
    // `HTTPServer` has two parts, but `URLs` has one.
    let starts_capitalized_word = characters.take(2).filter(|next| next.is_lowercase()).count() == 2;
    previous.is_lowercase() || (previous.is_uppercase() && starts_capitalized_word)
}

fn append_folded_text(buffer: &mut String, text: &str) {
    if text.is_ascii() {
        for byte in text.bytes().filter(|&byte| byte != b'_') {
            buffer.push(char::from(byte.to_ascii_lowercase()));
        }
        return;
    }
    for character in text.nfkd().flat_map(char::to_lowercase) {
        match character {
            // The other combining marks are vowels or tones, which distinguish words.
            '_' | '\u{0300}'..='\u{036F}' => {}
            'ß' => buffer.push_str("ss"),
            'æ' => buffer.push_str("ae"),
            'œ' => buffer.push_str("oe"),
            'ø' => buffer.push('o'),
            'ł' => buffer.push('l'),
            'đ' => buffer.push('d'),
            'ı' => buffer.push('i'),
            'ς' => buffer.push('σ'),
            // A decomposition can contain spaces and punctuation.
            _ if character.is_ascii() && !character.is_ascii_alphanumeric() => {}
            _ => buffer.push(character),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list_terms(text: &str) -> String {
        let mut terms = Vec::new();
        visit_words(text, |word| terms.push(stem_word(word.text).into_owned()));
        terms.join(" ")
    }

    /// If this changes, so must `MAGIC` in `segment.rs`.
    #[test]
    fn text_is_split_folded_and_stemmed() {
        let cases = [
            ("Caching, caches; CACHE", "cach cach cach"),
            ("rateLimit rate_limit", "ratelimit rate limit ratelimit rate limit"),
            ("HTTPServer URLs sha256", "httpserver http server url sha256 sha 256"),
            ("Zürich Zu\u{308}rich İzmir", "zurich zurich izmir"),
            ("Größe łódź ＡＰＩ", "gross lodz api"),
            ("缓存策 表", "缓存 缓 存策 存 策 表"),
            ("用Redis", "用 redi"),
            ("\"a\" -b* (c:d) __ 🙂", "a b c d"),
        ];
        for (text, expected) in cases {
            assert_eq!(list_terms(text), expected, "{text}");
        }
    }

    #[test]
    fn random_text_yields_valid_ranges_and_terms() {
        let alphabet: Vec<char> = "aZy9_ .éİß\u{301}缓か\u{3099}한ﷺ½\n🙂".chars().collect();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let text: String =
                (0..random.usize(..12)).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
            visit_words(&text, |word| {
                assert!(text.get(word.range.clone()).is_some(), "{text:?}");
                assert!(!word.text.contains([' ', '\n', '/']), "{text:?}");
                assert_eq!(stem_word(word.text).bytes().next(), word.text.bytes().next(), "{text:?}");
            });
        }
    }
}
