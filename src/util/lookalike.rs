//! Matches words as a reader would: in any case, with any spacing, and with lookalike characters.
//!
//! The built-in views compile this same file, so it may depend on `std` and `text` only.

use super::text::is_unsafe_character;

/// For each letter from `a` to `z`, its Greek, Cyrillic and Armenian lookalikes. Prose in
/// these scripts must not match, so their other letters resemble nothing.
const LETTER_LOOKALIKES: [&str; 26] = [
    "аАαΑ",
    "вВьЬβΒ",
    "сСϲϹ",
    "ԁԀ",
    "еЕёЁєЄҽεΕ",
    "ϝϜ",
    "ԍԌց",
    "һҺнНΗհ",
    "іІїЇӀιΙ",
    "јЈϳ",
    "кКκΚ",
    "ӏӀІΙ",
    "мМΜϺ",
    "пηΝո",
    "оОοΟσօՕ",
    "рРρΡ",
    "ԛԚզ",
    "гГ",
    "ѕЅՏ",
    "тТτΤ",
    "υμսՍ",
    "ѵѴν",
    "ԝԜωա",
    "хХχΧ",
    "уУүҮγΥ",
    "Ζ",
];

/// Returns whether `character` is blank, invisible or a combining mark.
pub(super) fn is_ignorable(character: char) -> bool {
    if character.is_ascii() {
        return !character.is_ascii_graphic();
    }
    character.is_whitespace()
        || is_unsafe_character(character)
        || matches!(
            u32::from(character),
            0xAD | 0x300..=0x36F
                | 0x483..=0x489
                | 0x61C
                | 0x115F..=0x1160
                | 0x17B4..=0x17B5
                | 0x180B..=0x180F
                | 0x1AB0..=0x1AFF
                | 0x1DC0..=0x1DFF
                | 0x200B..=0x200F
                | 0x2060..=0x206F
                | 0x20D0..=0x20FF
                | 0x2800
                | 0x3164
                | 0xFE00..=0xFE0F
                | 0xFE20..=0xFE2F
                | 0xFEFF
                | 0xFFA0
                | 0xFFF0..=0xFFFB
                | 0x1BCA0..=0x1BCA3
                | 0x1D173..=0x1D17A
                | 0xE0000..=0xE0FFF
        )
}

/// Returns whether `character` is in a block of accented, styled or Latin-shaped letters.
fn is_latin_variant(character: char) -> bool {
    matches!(
        u32::from(character),
        0xAA | 0xBA
            | 0xC0..=0x2FF
            | 0x13A0..=0x167F
            | 0x1D00..=0x1EFF
            | 0x2070..=0x218F
            | 0x249C..=0x24E9
            | 0x2C60..=0x2CFF
            | 0xA4D0..=0xA4FF
            | 0xA720..=0xA7FF
            | 0xAB30..=0xABBF
            | 0xFF21..=0xFF5A
            | 0x1D400..=0x1D7FF
            | 0x1F110..=0x1F1FF
    )
}

/// `letter` is a lowercase ASCII letter. A Latin variant counts as any letter, which needs no table.
fn resembles_letter(character: char, letter: u8) -> bool {
    if character.is_ascii() {
        return character.to_ascii_lowercase() == char::from(letter)
            || matches!((letter, character), (b'i' | b'l', '1' | 'I' | 'l' | '|') | (b'o', '0'));
    }
    is_latin_variant(character) || LETTER_LOOKALIKES[usize::from(letter - b'a')].contains(character)
}

/// Returns the text after `word`, if `text` starts with a lookalike of it. `word` is lowercase ASCII.
pub(super) fn strip_word_prefix<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let mut characters = text.chars();
    for letter in word.bytes() {
        let character = characters.find(|&character| !is_ignorable(character))?;
        if !resembles_letter(character, letter) {
            return None;
        }
    }
    Some(characters.as_str())
}

/// Returns whether `text` ends with a lookalike of `word`, which is lowercase ASCII.
pub(super) fn ends_with_word(text: &str, word: &str) -> bool {
    let mut characters = text.chars().rev().filter(|&character| !is_ignorable(character));
    word.bytes().rev().all(|letter| characters.next().is_some_and(|last| resembles_letter(last, letter)))
}
