//! Finds tokens whose shape identifies their issuer.

use super::entropy::is_random;
use super::placeholders::is_example;
use super::private_keys::match_encoded_private_key;
use super::values::SAMPLE_BYTES;
use super::words::{SecretMatch, Word, count_prefix, is_word_byte, starts_with_any, truncate_text};

pub(super) const MIN_TOKEN_LENGTH: usize = 20;
const AWS_KEY_LENGTH: usize = 20;
const TELEGRAM_SECRET_LENGTH: usize = 35;
const MIN_TELEGRAM_ID_LENGTH: usize = 8;
const MIN_JWT_SIGNATURE_LENGTH: usize = 16;
/// No word is this long.
const MIN_OPAQUE_RUN_LENGTH: usize = 30;

/// A family of tokens that start with a fixed prefix.
pub(super) struct TokenPattern {
    pub(super) description: &'static str,
    pub(super) prefixes: &'static [&'static str],
    pub(super) min_suffix_length: usize,
}

impl TokenPattern {
    const fn new(
        description: &'static str,
        prefixes: &'static [&'static str],
        min_suffix_length: usize,
    ) -> Self {
        Self { description, prefixes, min_suffix_length }
    }
}

/// A prefix precedes each of its own prefixes.
pub(super) const TOKEN_PATTERNS: &[TokenPattern] = &[
    TokenPattern::new("a GitHub token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], 30),
    TokenPattern::new("a GitLab token", &["glpat-", "glrt-", "gldt-", "glptt-", "glcbt-", "gloas-"], 20),
    TokenPattern::new("a Slack token", &["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xapp-"], 20),
    TokenPattern::new("an Anthropic API key", &["sk-ant-"], 24),
    TokenPattern::new("an OpenAI API key", &["sk-"], 32),
    TokenPattern::new("a Stripe key", &["sk_live_", "rk_live_", "sk_test_", "rk_test_"], 16),
    TokenPattern::new("a webhook secret", &["whsec_"], 24),
    TokenPattern::new("a Google API key", &["AIza"], 35),
    TokenPattern::new("a Google OAuth credential", &["ya29.", "GOCSPX-"], 24),
    TokenPattern::new("an npm token", &["npm_"], 36),
    TokenPattern::new("a PyPI token", &["pypi-AgE"], 40),
    TokenPattern::new("a RubyGems key", &["rubygems_"], 48),
    TokenPattern::new("a Docker Hub token", &["dckr_pat_", "dckr_oat_"], 24),
    TokenPattern::new("a Hugging Face token", &["hf_"], 34),
    TokenPattern::new("a Groq API key", &["gsk_"], 48),
    TokenPattern::new("an xAI API key", &["xai-"], 48),
    TokenPattern::new("a Perplexity API key", &["pplx-"], 40),
    TokenPattern::new("a Replicate token", &["r8_"], 36),
    TokenPattern::new("a SendGrid key", &["SG."], 60),
    TokenPattern::new("a DigitalOcean token", &["dop_v1_", "doo_v1_", "dor_v1_"], 64),
    TokenPattern::new("a Vault token", &["hvs.", "hvb.", "hvr."], 24),
    TokenPattern::new("a 1Password token", &["ops_eyJ"], 40),
    TokenPattern::new("a Doppler token", &["dp.pt.", "dp.st.", "dp.sa."], 40),
    TokenPattern::new("an Atlassian token", &["ATATT3"], 40),
    TokenPattern::new("a Linear API key", &["lin_api_"], 32),
    TokenPattern::new("a Notion token", &["ntn_"], 40),
    TokenPattern::new("a Shopify token", &["shpat_", "shpss_", "shpca_", "shppa_"], 32),
    TokenPattern::new("a Supabase key", &["sbp_", "sb_secret_"], 30),
    TokenPattern::new("a Sentry token", &["sntrys_", "sntryu_"], 40),
    TokenPattern::new("a Grafana token", &["glsa_", "glc_"], 32),
    TokenPattern::new("a Tailscale key", &["tskey-"], 32),
    TokenPattern::new("a PlanetScale credential", &["pscale_"], 32),
    TokenPattern::new("an age secret key", &["AGE-SECRET-KEY-1"], 58),
];

/// Finds a token at the start of `word`, or after a separator in it, as in `TOKEN_ghp_…`.
pub(super) fn find_token(word: Word) -> Option<SecretMatch> {
    let candidate = word.as_str().trim_end_matches('.');
    let mut offset = 0;
    while offset + MIN_TOKEN_LENGTH <= candidate.len() {
        let start = word.start + offset;
        if let Some(length) = match_encoded_private_key(&word.text[start..]) {
            return Some(SecretMatch { range: start..start + length, description: "a private key" });
        }
        if let Some((length, description)) = match_token(&candidate[offset..]) {
            return Some(SecretMatch { range: start..start + length, description });
        }
        offset += count_prefix(&candidate.as_bytes()[offset..], |byte| byte.is_ascii_alphanumeric()) + 1;
    }
    None
}

/// Returns the length and description of the token that starts `text`.
fn match_token(text: &str) -> Option<(usize, &'static str)> {
    if is_aws_access_key(text) {
        return Some((AWS_KEY_LENGTH, "an AWS access key"));
    }
    if is_json_web_token(text) {
        return Some((text.len(), "a JSON web token"));
    }
    for pattern in TOKEN_PATTERNS {
        for prefix in pattern.prefixes {
            if prefix.as_bytes()[0] == text.as_bytes()[0]
                && let Some(suffix) = text.strip_prefix(prefix)
                && is_token_suffix(suffix, pattern.min_suffix_length)
            {
                return Some((text.len(), pattern.description));
            }
        }
    }
    None
}

/// An identifier or a branch name can have a token's prefix, but continues with words.
fn is_token_suffix(suffix: &str, min_length: usize) -> bool {
    let sample = truncate_text(suffix, SAMPLE_BYTES);
    let max_run_length = sample.split(['-', '_', '.']).map(str::len).max().unwrap_or_default();
    let is_opaque = max_run_length >= min_length.min(MIN_OPAQUE_RUN_LENGTH);
    suffix.len() >= min_length && (is_opaque || is_random(sample)) && !is_example(sample)
}

fn is_aws_access_key(text: &str) -> bool {
    starts_with_any(text, &["AKIA", "ASIA"])
        && count_prefix(text.as_bytes(), |byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
            == AWS_KEY_LENGTH
        && !text[AWS_KEY_LENGTH..].starts_with(char::is_alphanumeric)
        && !is_example(&text[..AWS_KEY_LENGTH])
}

fn is_json_web_token(text: &str) -> bool {
    let Some(signature) = text.strip_prefix("eyJ").and_then(skip_jwt_segment).and_then(skip_jwt_segment)
    else {
        return false;
    };
    let sample = truncate_text(signature, SAMPLE_BYTES);
    sample.len() >= MIN_JWT_SIGNATURE_LENGTH && is_random(sample) && !is_example(sample)
}

/// Stops at the start of another candidate, so that a scan takes linear time.
fn skip_jwt_segment(text: &str) -> Option<&str> {
    for (offset, separator) in text.match_indices(['.', '_', '-']) {
        let remainder = &text[offset + 1..];
        if separator == "." {
            return Some(remainder);
        }
        if remainder.starts_with("eyJ") {
            return None;
        }
    }
    None
}

/// Finds the secret in `BOT_ID:SECRET`. `word` must be followed by `:`.
pub(super) fn find_telegram_token(word: Word) -> Option<SecretMatch> {
    let text = word.get_following_text().strip_prefix(':').filter(|text| text.starts_with("AA"))?;
    let id_length = word.as_bytes().iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let secret = &text[..count_prefix(text.as_bytes(), |byte| is_word_byte(byte) && byte != b'.')];
    if id_length < MIN_TELEGRAM_ID_LENGTH || secret.len() != TELEGRAM_SECRET_LENGTH || is_example(secret) {
        return None;
    }
    let start = word.get_offset(text);
    Some(SecretMatch { range: start..start + secret.len(), description: "a Telegram bot token" })
}
