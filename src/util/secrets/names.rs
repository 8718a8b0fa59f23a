//! Recognizes the names of variables, fields and headers that hold credentials.

use super::words::{Word, ends_with_any, ends_with_ignoring_case, starts_with_any};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum NameKind {
    Password,
    /// Chosen by a person or generated.
    Secret,
    Token,
    Key,
    Signature,
    Authorization,
    Session,
}

/// The last component of a name. A keyword precedes each of its own suffixes.
const KEYWORDS: &[(&str, NameKind)] = &[
    ("password", NameKind::Password),
    ("passwd", NameKind::Password),
    ("passphrase", NameKind::Password),
    // The syntax of Redis and of SQL.
    ("requirepass", NameKind::Password),
    ("identified", NameKind::Password),
    ("pass", NameKind::Password),
    ("pwd", NameKind::Password),
    ("pw", NameKind::Password),
    ("secret", NameKind::Secret),
    ("token", NameKind::Token),
    ("bearer", NameKind::Token),
    ("credential", NameKind::Token),
    ("credentials", NameKind::Token),
    ("auth", NameKind::Token),
    ("pat", NameKind::Token),
    ("jsessionid", NameKind::Token),
    ("phpsessid", NameKind::Token),
    ("key", NameKind::Key),
    ("signature", NameKind::Signature),
    ("sig", NameKind::Signature),
    ("authorization", NameKind::Authorization),
    ("session", NameKind::Session),
    ("sessionid", NameKind::Session),
    ("session_id", NameKind::Session),
    ("sid", NameKind::Session),
];

/// Keywords that also end ordinary words, as in `bypass` and `compat`.
const AMBIGUOUS_KEYWORDS: &[&str] = &["pass", "pw", "pat", "sig"];

/// Components that can follow the keyword, as in `API_KEY_PROD`.
const VARIANT_SUFFIXES: &[&str] = &[
    "prod",
    "production",
    "live",
    "staging",
    "dev",
    "test",
    "ci",
    "old",
    "new",
    "value",
    "data",
    "base",
    "b64",
    "hex",
];

/// Most keys are not credentials, so `key` needs one of these before it.
const KEY_QUALIFIERS: &[&str] = &[
    "api",
    "access",
    "account",
    "admin",
    "app",
    "application",
    "auth",
    "client",
    "consumer",
    "deploy",
    "encryption",
    "functions",
    "hmac",
    "jwt",
    "license",
    "master",
    "private",
    "preshared",
    "role",
    "service",
    "session",
    "shared",
    "signing",
    "subscription",
    "webhook",
    "write",
];

/// A token or key with one of these before it grants no access.
const PUBLIC_QUALIFIERS: &[&str] = &[
    "cache",
    "continuation",
    "csrf",
    "cursor",
    "foreign",
    "gpg",
    "host",
    "idempotency",
    "lock",
    "next",
    "object",
    "page",
    "pagination",
    "partition",
    "pub",
    "public",
    "publishable",
    "repo",
    "site",
    "sort",
    "sync",
    "xsrf",
];

/// For each of the last three positions and each letter, a bit set of the keywords that can have it there.
const KEYWORD_ENDINGS: [[u32; 32]; 3] = {
    let mut endings = [[0; 32]; 3];
    let mut index = 0;
    while index < KEYWORDS.len() {
        let keyword = KEYWORDS[index].0.as_bytes();
        let mut distance = 0;
        while distance < endings.len() && distance < keyword.len() {
            endings[distance][keyword[keyword.len() - 1 - distance] as usize % 32] |= 1 << index;
            distance += 1;
        }
        index += 1;
    }
    endings
};

/// Returns the kind of credential that a value named `word` would be.
#[inline]
pub(super) fn classify_name(word: Word) -> Option<NameKind> {
    if has_keyword_ending(word.as_bytes())
        && let Some(kind) = classify_by_keyword(word)
    {
        return Some(kind);
    }
    if let [b'=' | b':' | b'"' | b'\'', ..] | [b' ', b'=', ..] = word.text.as_bytes()[word.end..] {
        return classify_by_keyword(strip_variant_suffix(word)?);
    }
    None
}

/// Rejects most words with three lookups.
fn has_keyword_ending(name: &[u8]) -> bool {
    let mut candidates = u32::MAX;
    for (keywords_by_letter, &byte) in KEYWORD_ENDINGS.iter().zip(name.iter().rev()) {
        candidates &= keywords_by_letter[usize::from(byte) % 32];
    }
    // `pw` is the only keyword with fewer than three letters.
    (candidates != 0 && name.len() >= 3) || matches!(name, [.., b'p' | b'P', b'w' | b'W'])
}

fn strip_variant_suffix(word: Word) -> Option<Word> {
    let mut stem =
        word.as_str().trim_end_matches(|character: char| character.is_ascii_digit() || character == '_');
    if let Some((head, suffix)) = word.as_str().rsplit_once(['_', '-', '.'])
        && VARIANT_SUFFIXES.iter().any(|variant| variant.eq_ignore_ascii_case(suffix))
    {
        stem = head;
    }
    let end = word.start + stem.len();
    if end == word.end { None } else { Some(Word { end, ..word }) }
}

fn classify_by_keyword(word: Word) -> Option<NameKind> {
    let name = word.as_str();
    let &(keyword, kind) = KEYWORDS.iter().find(|(keyword, _)| ends_with_ignoring_case(name, keyword))?;
    let keyword_offset = name.len() - keyword.len();
    if AMBIGUOUS_KEYWORDS.contains(&keyword) && !starts_component(name, keyword_offset) {
        return None;
    }
    // The qualifier can be the previous word, as in `API key`.
    let preceding_text = &word.text[..word.start + keyword_offset];
    let qualifier = preceding_text.strip_suffix(['_', '-', '.', ' ']).unwrap_or(preceding_text);
    if kind == NameKind::Key && ends_with_any(qualifier, &["secret"]) {
        return Some(NameKind::Secret);
    }
    let is_qualified = match kind {
        NameKind::Token => !ends_with_any(qualifier, PUBLIC_QUALIFIERS),
        NameKind::Key if ends_with_any(qualifier, PUBLIC_QUALIFIERS) => false,
        NameKind::Key => {
            ends_with_any(qualifier, KEY_QUALIFIERS)
                || is_query_parameter(word)
                || (name.ends_with("_KEY") && is_environment_variable(word))
        }
        NameKind::Signature => is_query_parameter(word),
        // In a sentence, these two are usually verbs.
        NameKind::Password if keyword == "pass" => {
            name.starts_with('-') || name.contains('_') || !is_followed_by_space(word)
        }
        NameKind::Password if keyword == "identified" => {
            starts_with_any(word.get_following_text(), &[" BY '", " by '", " BY \""])
        }
        _ => true,
    };
    if is_qualified { Some(kind) } else { None }
}

/// Returns whether a component of `name`, in snake case, kebab case or camel case, starts at `offset`.
/// Uppercase names are often joined, as in `DBPASS`.
fn starts_component(name: &str, offset: usize) -> bool {
    let (head, tail) = name.split_at(offset);
    !head.ends_with(char::is_alphabetic) || (tail.starts_with(char::is_uppercase) && !head.ends_with("BY"))
}

fn is_followed_by_space(word: Word) -> bool {
    word.get_following_text().starts_with(' ') && !word.get_following_text().starts_with(" =")
}

fn is_query_parameter(word: Word) -> bool {
    word.get_preceding_text().ends_with(['?', '&']) && word.get_following_text().starts_with('=')
}

pub(super) fn is_environment_variable(word: Word) -> bool {
    word.as_bytes().iter().all(|&byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
}
