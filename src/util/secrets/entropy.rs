//! Distinguishes generated values from words and identifiers.
//!
//! Shannon entropy cannot: at 20 characters, an identifier has about as many distinct characters as a key.

/// For each letter from `a` to `z`, the letters that commonly follow it in English and in source code.
const COMMON_SUCCESSORS: [&str; 26] = [
    "bcdgiklmnprstuvxy",
    "aeilorsu",
    "acehiklorstu",
    "adegilorsu",
    "acdefgilmnpqrstvwxy",
    "aefiloru",
    "aehilnorsu",
    "aeiot",
    "abcdefglmnoprstvxz",
    "",
    "eis",
    "adefilostuy",
    "abeimopsu",
    "acdefgiklnostuv",
    "abcdfgiklmnoprstuvw",
    "aehiloprstuy",
    "u",
    "acdegiklmnoprstuvy",
    "acehilopstuy",
    "acehiloprstuwy",
    "abceilmnprst",
    "aei",
    "aehiors",
    "ipt",
    "pst",
    "e",
];

/// Separators in identifiers, paths and expressions.
const SEPARATORS: &[u8] = b"_-./:,()[]<>{} ";
const MIN_RUN_LENGTH: usize = 7;
const MIN_PAIR_COUNT: usize = 6;
const MIN_HEX_LENGTH: usize = 16;
const MIN_UNCOMMON_PAIR_PERCENT: usize = 38;

/// Returns whether many pairs of adjacent characters in `value` are uncommon in words.
pub(super) fn is_random(value: &str) -> bool {
    let mut pair_count = 0;
    let mut uncommon_count = 0;
    let mut has_random_run = false;
    for run in value.as_bytes().split(is_separator) {
        for &[first, second] in run.array_windows() {
            // Numbers occur in both kinds of text.
            if first.is_ascii_digit() && second.is_ascii_digit() {
                continue;
            }
            pair_count += 1;
            if !is_common_pair(first, second) {
                uncommon_count += 1;
                has_random_run |= run.len() >= MIN_RUN_LENGTH;
            }
        }
    }
    // Abbreviations, as in `k8s-e2e-v2`, have uncommon pairs only in short runs.
    if !has_random_run {
        return false;
    }
    if pair_count < MIN_PAIR_COUNT {
        return is_long_hex(value);
    }
    uncommon_count * 100 >= pair_count * MIN_UNCOMMON_PAIR_PERCENT
}

pub(super) fn is_separator(byte: &u8) -> bool {
    SEPARATORS.contains(byte)
}

fn is_long_hex(value: &str) -> bool {
    value.len() >= MIN_HEX_LENGTH && value.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_common_pair(first: u8, second: u8) -> bool {
    if !first.is_ascii_alphabetic() || (first.is_ascii_lowercase() && second.is_ascii_uppercase()) {
        return false;
    }
    let successors = COMMON_SUCCESSORS[usize::from(first.to_ascii_lowercase() - b'a')];
    successors.as_bytes().contains(&second.to_ascii_lowercase())
}
