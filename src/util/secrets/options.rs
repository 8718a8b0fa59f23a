//! Finds passwords in command-line options whose names do not identify them.

use super::assignments::{parse_opening_quote, skip_padding};
use super::values::{SAMPLE_BYTES, ValueRule, match_value};
use super::words::{SecretMatch, Word, contains_any, count_prefix, is_word_byte, truncate_text};

/// Their value is `USER:PASSWORD`.
const USER_OPTIONS: &[&str] = &["-u", "--user", "--proxy-user", "--auth"];

/// Each short option, with the commands in which its value is a password.
const PASSWORD_OPTIONS: &[(&str, &[&str])] = &[
    ("-p", &["sshpass ", " login ", "mongo ", "mongosh ", "mongodump ", "mongorestore "]),
    ("-P", &["sqlcmd ", "ipmitool ", "mosquitto_"]),
    ("-a", &["redis-cli ", "valkey-cli "]),
    ("-w", &["ldapsearch ", "ldapadd ", "ldapmodify "]),
];

/// These take the password directly after `-p`, and a database after `-p `.
const MYSQL_COMMANDS: &[&str] = &["mysql", "mariadb"];

pub(super) fn find_option_password(option: Word) -> Option<SecretMatch> {
    let (quote, mut value_text) = parse_opening_quote(find_password_argument(option)?);
    if USER_OPTIONS.contains(&option.as_str()) {
        value_text = skip_user_name(value_text)?;
    }
    let start = option.get_offset(value_text);
    let length = match_value(value_text, quote, ValueRule::Password)?;
    Some(SecretMatch { range: start..start + length, description: "a password in a command" })
}

/// Returns the text from the argument of `option` onward, if that argument can contain a password.
fn find_password_argument(option: Word<'_>) -> Option<&str> {
    let name = option.as_str();
    let following_text = option.get_following_text();
    if USER_OPTIONS.contains(&name) {
        return Some(skip_padding(following_text.strip_prefix([' ', '='])?));
    }
    if name.starts_with("-p") && contains_any(option.get_line_prefix(), MYSQL_COMMANDS) {
        return Some(&option.text[option.start + "-p".len()..]);
    }
    let (_, commands) = PASSWORD_OPTIONS.iter().find(|(known_name, _)| *known_name == name)?;
    if !contains_any(option.get_line_prefix(), commands) {
        return None;
    }
    Some(skip_padding(following_text))
}

fn skip_user_name(argument: &str) -> Option<&str> {
    let sample = truncate_text(argument, SAMPLE_BYTES).as_bytes();
    let user_length = count_prefix(sample, |byte| is_word_byte(byte) || b"@+/$".contains(&byte));
    argument[user_length..].strip_prefix(':')
}
