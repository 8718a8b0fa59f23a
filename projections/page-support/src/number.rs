//! Numbers in sentences.

/// Formats `number` with a comma between groups of three digits.
pub fn format_number(number: usize) -> String {
    if number < 1000 {
        return number.to_string();
    }
    format!("{},{:03}", format_number(number / 1000), number % 1000)
}

/// Formats `count`, followed by the noun that agrees with it.
pub fn format_count(count: usize, singular_noun: &str, plural_noun: &str) -> String {
    let noun = if count == 1 { singular_noun } else { plural_noun };
    format!("{} {noun}", format_number(count))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn count_has_digit_groups_and_agreeing_noun() {
        assert_eq!(format_count(1, "entry", "entries"), "1 entry");
        assert_eq!(format_count(999, "entry", "entries"), "999 entries");
        assert_eq!(format_count(1_002_030, "entry", "entries"), "1,002,030 entries");
    }
}
