//! Recognizes values that are not credentials: examples, variables, references and well-known defaults.

use super::entropy::is_random;
use super::words::{contains_any, count_prefix, starts_with_any};

/// In lowercase. The last two are `user:pass` and `username:password` in Base64.
const EXAMPLE_MARKERS: &[&str] = &[
    "xxxxx",
    "****",
    "example",
    "redacted",
    "changeme",
    "placeholder",
    "dxnlcjpwyxnz",
    "dxnlcm5hbwu6cgfzc3dv",
];

const PLACEHOLDER_WORDS: &[&str] = &[
    "pass",
    "pwd",
    "secret",
    "token",
    "key",
    "credential",
    "your",
    "change",
    "replace",
    "dummy",
    "fake",
    "sample",
    "test",
    "demo",
    "local",
    "develop",
    "default",
    "user",
    "admin",
    "root",
    "guest",
    "postgres",
    "mysql",
    "mongo",
    "redis",
    "rabbit",
    "foo",
    "abc",
    "value",
    "string",
    "something",
    "whatever",
    "todo",
    "none",
    "null",
    "empty",
    "undefined",
    "unset",
    "required",
    "optional",
    "enabled",
    "disabled",
    "masked",
    "hidden",
    "removed",
];

/// In lowercase: hash algorithms and encodings, references to secret stores, and public keys.
const NON_SECRET_PREFIXES: &[&str] = &[
    "argon2",
    "bcrypt",
    "scrypt",
    "pbkdf2",
    "sha1",
    "sha256",
    "sha512",
    "sha-",
    "md5",
    "aes-",
    "aes256",
    "oauth",
    "$2a$",
    "$2b$",
    "$2y$",
    "$argon2",
    "arn:",
    "enc[",
    "env:",
    "vault:",
    "projects/",
    "pk_live_",
    "pk_test_",
    "ssh-",
];

const ULID_LENGTH: usize = 26;

pub(super) fn is_placeholder(value: &str) -> bool {
    if is_variable(value) || is_reference(value) || is_example(value) {
        return true;
    }
    let lowercase_value = value.to_ascii_lowercase();
    if starts_with_any(&lowercase_value, NON_SECRET_PREFIXES) {
        return true;
    }
    !is_random(value) && !is_complex(value) && contains_any(&lowercase_value, PLACEHOLDER_WORDS)
}

/// Returns whether `value` has the shape of a credential, but is visibly not one.
pub(super) fn is_example(value: &str) -> bool {
    let mut distinct_bytes = value.as_bytes().to_vec();
    distinct_bytes.sort_unstable();
    distinct_bytes.dedup();
    distinct_bytes.len() <= 3 || contains_any(&value.to_ascii_lowercase(), EXAMPLE_MARKERS)
}

/// Returns whether `value` satisfies a typical password policy.
pub(super) fn is_complex(value: &str) -> bool {
    let has_lowercase = value.contains(|character: char| character.is_ascii_lowercase());
    let has_uppercase = value.contains(|character: char| character.is_ascii_uppercase());
    let has_digit = value.contains(|character: char| character.is_ascii_digit());
    has_digit && has_lowercase && (has_uppercase || contains_symbol(value))
}

/// Returns whether `value` is too irregular to be code.
pub(super) fn is_generated_password(value: &str) -> bool {
    is_complex(value) && (contains_symbol(value) || is_random(value))
}

pub(super) fn contains_symbol(value: &str) -> bool {
    value.contains(['!', '@', '#', '$', '%', '^', '&', '*'])
}

/// Returns whether `value` is a variable of a shell, a template or a format string.
fn is_variable(value: &str) -> bool {
    if contains_any(value, &["${", "$(", "{{", "#{", "%("]) || starts_with_any(value, &["$env:", "[masked"]) {
        return true;
    }
    let Some(name) = value.strip_prefix(['$', '%', '<', '{', '[', '(', '@', '&', '*', '!', ':']) else {
        return false;
    };
    // A generated password can start with any of these.
    !is_generated_password(name)
}

fn is_reference(value: &str) -> bool {
    if value.contains("://") || starts_with_any(value, &["~/", "./", "../"]) || is_ulid(value) {
        return true;
    }
    // A Base64 value can start with a slash too.
    let Some(path) = value.strip_prefix('/') else {
        return false;
    };
    let directory_length =
        count_prefix(&path.as_bytes()[path.len().min(1)..], |byte| byte.is_ascii_lowercase());
    directory_length >= 2 && path[1 + directory_length..].starts_with('/')
}

/// Notes about a credential often cite an event's id.
fn is_ulid(value: &str) -> bool {
    value.len() == ULID_LENGTH
        && value.starts_with("01")
        && value.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
}
