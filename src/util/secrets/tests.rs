//! Tests the detectors through the public functions. `VALUE` in a template stands for a generated credential.

use std::borrow::Cow;

use fastrand::Rng;

use super::tokens::TOKEN_PATTERNS;
use super::{detect_secret_in_text, mask_secrets};

const SAMPLE_COUNT: usize = 1000;

fn generate_alphanumeric(rng: &mut Rng, length: usize) -> String {
    (0..length).map(|_| rng.alphanumeric()).collect()
}

fn generate_value(length: usize) -> String {
    generate_alphanumeric(&mut Rng::with_seed(1), length)
}

#[track_caller]
fn assert_value_is_masked(template: &str, value: &str, expected_description: &str) {
    let text = template.replace("VALUE", value);
    assert_eq!(detect_secret_in_text(&text), Some(expected_description), "{text}");
    assert_eq!(mask_secrets(&text), template.replace("VALUE", "[masked]"));
}

#[track_caller]
fn assert_templates_are_masked(templates: &[&str], expected_description: &str) {
    for template in templates {
        assert_value_is_masked(template, &generate_value(24), expected_description);
    }
}

#[track_caller]
fn assert_texts_are_accepted(texts: &[&str]) {
    for text in texts {
        assert_eq!(detect_secret_in_text(text), None, "{text}");
        assert!(matches!(mask_secrets(text), Cow::Borrowed(masked_text) if masked_text == *text));
    }
}

#[test]
fn each_token_prefix_is_masked_after_separators_and_escapes() {
    let templates = [
        "use VALUE.",
        "MY_TOKEN_VALUE",
        "CI_TOKEN=VALUE",
        "\u{1b}[1;33mVALUE\u{1b}[0m",
        "\\u001b[33mVALUE",
        " [33mVALUE",
        "first\\nVALUE",
        "q%3DVALUE",
        "éVALUEé",
    ];
    for pattern in TOKEN_PATTERNS {
        for prefix in pattern.prefixes {
            let token = format!("{prefix}{}", generate_value(pattern.min_suffix_length));
            for template in templates {
                assert_value_is_masked(template, &token, pattern.description);
            }
        }
    }
}

#[test]
fn structured_tokens_are_masked() {
    let value = generate_value(35);
    assert_value_is_masked("id VALUE,", &format!("AKIA{}", value[..16].to_uppercase()), "an AWS access key");
    assert_value_is_masked("(VALUE)", &format!("eyJ{value}.e30.{value}"), "a JSON web token");
    assert_value_is_masked(
        "/bot612345678:VALUE/getMe",
        &format!("AA{}", &value[2..]),
        "a Telegram bot token",
    );
    assert_value_is_masked("https://hooks.slack.com/services/T1/B2/VALUE.", &value, "a webhook URL");
}

#[test]
fn private_key_is_masked_up_to_its_end() {
    let line = generate_value(64);
    let header = format!("-----BEGIN EC {} KEY-----", "PRIVATE");
    for separator in ["\n", "\r\n", "\\n", " "] {
        let material = [&line, &line, &line[..9]].join(separator);
        for footer in ["-----END EC PRIVATE KEY----- and more", "and more"] {
            let template = [&header, "VALUE", footer].join(separator);
            assert_value_is_masked(&template, &material, "a private key");
        }
    }
    let encoded_key = format!("LS0tLS1CRUdJTi{}{line}+/{line}==", "BQUklWQVRFIEtFWS0tLS0t");
    assert_value_is_masked("data: VALUE\n", &encoded_key, "a private key");
}

#[test]
fn assigned_password_is_masked() {
    let templates = [
        "SMTP_PASS=VALUE ./send",
        "DB_PASSWORD_PROD='VALUE'",
        "mail.password = VALUE",
        "dbPassword := \"VALUE\"",
        "let password: &str = \"VALUE\";",
        "{\"passwd\":\"VALUE\",\"user\":\"a\"}",
        "{\\\"password\\\": \\\"VALUE\\\"}",
        "<password>VALUE</password>",
        "- name: DB_PASSWORD\n  value: VALUE",
        "setenv(\"PGPASSWORD\", \"VALUE\")",
        "Pwd=VALUE;Initial Catalog=orders",
        "?password=VALUE&ssl=true",
        "restore --password VALUE --force",
        "IDENTIFIED BY 'VALUE';",
        "**Password:** `VALUE`",
        "the password for the replica is VALUE.",
        "\u{1b}[31mPASSWORD\u{1b}[0m=VALUE",
    ];
    assert_templates_are_masked(&templates, "a password");
}

#[test]
fn chosen_password_is_masked() {
    let cases = [
        ("DB_PASSWORD=VALUE", ["purple", "otter"].join("-")),
        ("password: VALUE\n", ["otter", "77"].concat()),
        ("the password is VALUE now", ["Otter", "2031!"].concat()),
        ("password = 'VALUE'", ["a(9", ";X#", "&b"].concat()),
    ];
    for (template, password) in cases {
        assert_value_is_masked(template, &password, "a password");
    }
}

#[test]
fn assigned_keys_and_headers_are_masked() {
    assert_templates_are_masked(
        &["X-Api-Key: VALUE", "MAPS_KEY=VALUE", "API key VALUE", "?key=VALUE"],
        "a secret key",
    );
    assert_templates_are_masked(&["appSecret: VALUE", "SECRET_KEY_BASE=VALUE"], "a secret");
    assert_templates_are_masked(
        &[":_authToken=VALUE", "send Bearer VALUE", "TOKEN_2=VALUE"],
        "an access token",
    );
    assert_templates_are_masked(
        &["Authorization: VALUE", "-H 'authorization: token VALUE'", "{\"Authorization\": \"Basic VALUE\"}"],
        "an authorization header",
    );
    assert_templates_are_masked(&["Cookie: lang=en; sid=VALUE; a=1"], "a session cookie");
    assert_templates_are_masked(&["https://files.example/a?v=1&sig=VALUE&e=2"], "a signed URL");
}

#[test]
fn password_option_is_masked() {
    let templates = ["curl --user 'ci:VALUE' -I", "mysqldump -pVALUE orders", "redis-cli -a VALUE ping"];
    assert_templates_are_masked(&templates, "a password in a command");
}

#[test]
fn url_and_dsn_credentials_are_masked() {
    assert_templates_are_masked(
        &["amqp://a:VALUE@mq/v", "imap://a@b.example:VALUE@mail"],
        "a password in a URL",
    );
    assert_templates_are_masked(&["git clone https://VALUE@git.example/a"], "a token in a URL");
    assert_templates_are_masked(&["ci:VALUE@unix(/run/db)/a", "ci:VALUE@db:5432"], "a password in a DSN");
    for separator in ["/", "#", "@", ":"] {
        let password = ["80", &generate_value(12)].join(separator);
        assert_value_is_masked("mysql://ci:VALUE@db/a", &password, "a password in a URL");
    }
}

#[test]
fn long_value_is_masked_completely() {
    for template in ["password=VALUE next", "password=\"VALUE\" next"] {
        assert_value_is_masked(template, &generate_value(2000), "a password");
    }
}

#[test]
fn nearly_all_generated_values_are_detected() {
    let mut rng = Rng::with_seed(2);
    let mut detected_count = 0;
    for _ in 0..SAMPLE_COUNT {
        let hex_value = format!("{:032x}", rng.u128(..));
        for value in [generate_alphanumeric(&mut rng, 20), hex_value] {
            detected_count += usize::from(detect_secret_in_text(&format!("api_key: {value}")).is_some());
        }
    }
    assert!(detected_count * 100 >= 2 * SAMPLE_COUNT * 99, "{detected_count}");
}

#[test]
fn placeholders_are_accepted() {
    assert_texts_are_accepted(&[
        "DB_PASSWORD=$VAULT_DB2",
        "DB_PASSWORD=<from the vault>",
        "DB_PASSWORD=${{ secrets.DB2 }}",
        "DB_PASSWORD=changeme123",
        "API_KEY=your-api-key-here",
        "password: ********",
        "PWD=/home/dev/api2",
        "mysql://root:root@db",
        "mysql://NAME:PW_HERE@db",
        "mysql://app:{password}@db",
        "app:password@tcp(db)/a",
        &format!("{}_{}", "ghp", "0".repeat(36)),
        &format!("token: {}...", generate_value(18)),
    ]);
}

#[test]
fn code_and_prose_about_credentials_are_accepted() {
    assert_texts_are_accepted(&[
        "password = config.db2.password",
        "password: Option<String>",
        "password: z.string().min(8)",
        "password: Argon2id",
        "token: refreshAccessTokenIfExpired",
        "secret: prod/billing/stripe-v2",
        "auth: i18n-k8s-e2e-rollout",
        "pass the password to libssh2",
        "the password was Base64-encoded",
        "leaked token: 01KE3V8Q2M7Z4T9XW5BCDEFGHJ",
        "branch sk-OPS-77-retrain-the-ranking-model-on-new-data",
        "docker run -u 1000:1000 -p 8080:80 mysql",
        "https://example.com:8443/users/@me",
        "ssh://git@example.com:repo/a@b",
        &format!("the file starts with -----BEGIN {} KEY-----\nand is in the vault", "PRIVATE"),
    ]);
}

#[test]
fn random_values_that_grant_no_access_are_accepted() {
    let value = generate_value(32);
    for name in ["commit ", "session=", "key: ", "CACHE_KEY=", "nextPageToken: ", "public key ", "token_id="]
    {
        assert_texts_are_accepted(&[&format!("{name}{value}")]);
    }
}

#[test]
fn masking_replaces_each_credential_and_keeps_other_text() {
    let template = "é password=VALUE, then redis://:VALUE@cache\nand Bearer VALUE.";
    assert_value_is_masked(template, &generate_value(24), "a password");
}

#[test]
fn masked_text_contains_no_credential() {
    let value = generate_value(40);
    let header = format!("-----BEGIN {} KEY-----", "PRIVATE");
    let mut fragments = vec![value.as_str(), &value[..9], &header, " ", "\n", " is ", "mysql -p", "-u "];
    fragments.extend("password token sid cookie ghp_ eyJ AKIA a :// @tcp( \u{1b}[0m %3D -----END".split(' '));
    fragments.extend("= : @ / . , ; & \" ' ` \\ $ [ < _ é 日 80".split(' '));
    let mut rng = Rng::with_seed(3);
    let mut masked_count = 0;
    for _ in 0..20 * SAMPLE_COUNT {
        let text: String = (0..rng.usize(1..24)).map(|_| fragments[rng.usize(..fragments.len())]).collect();
        let masked_text = mask_secrets(&text);
        assert_eq!(detect_secret_in_text(&masked_text), None, "{text:?}");
        assert_eq!(masked_text != text, detect_secret_in_text(&text).is_some(), "{text:?}");
        masked_count += usize::from(masked_text != text);
    }
    assert!(masked_count >= SAMPLE_COUNT, "{masked_count}");
}
