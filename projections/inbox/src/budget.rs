//! Fits messages into a byte budget. No host calls.

use view_support::message::Message;

/// Reserved for the line that counts the omitted messages.
const FOOTER_BYTES: usize = 60;

/// Formats `messages`, answers first. The result has at most `budget_bytes.max(FOOTER_BYTES)` bytes.
pub(crate) fn fit_messages(mut messages: Vec<Message>, budget_bytes: usize) -> String {
    // An answer unblocks work, so it is the last to be truncated.
    messages.sort_by_key(|message| !message.is_answer());

    let mut remaining_bytes = budget_bytes.saturating_sub(FOOTER_BYTES);
    let mut output = String::new();
    for (index, message) in messages.iter().enumerate() {
        let Some(text) = message.format_within_budget(remaining_bytes) else {
            let omitted_count = messages.len() - index;
            output.push_str(&format!("(+{omitted_count} more: `director inbox`)\n"));
            break;
        };
        remaining_bytes -= text.len();
        output.push_str(&text);
    }
    output
}

#[cfg(test)]
mod tests {
    use view_support::testing::create_entry;

    use super::*;

    fn create_mail(sequence_number: usize, body: &str) -> Message {
        Message::new(create_entry(sequence_number, "note", body), None, "")
    }

    fn create_answer(sequence_number: usize, body: &str) -> Message {
        let question = create_entry(0, "open-item", "which region?");
        Message::new(create_entry(sequence_number, "decision", body), Some(question), "")
    }

    #[test]
    fn message_that_fits_exactly_is_complete() {
        let body = "word\n".repeat(50);
        let expected = create_mail(1, &body).format_complete();
        assert_eq!(fit_messages(vec![create_mail(1, &body)], expected.len() + FOOTER_BYTES), expected);
    }

    #[test]
    fn truncated_message_ends_with_command_that_shows_it() {
        let output = fit_messages(vec![create_mail(1, &"x".repeat(1000))], 400);
        assert!(output.ends_with("x…\n  (cut: `director why 0000000001ABCDEFGHJKMNPQRS`)\n"), "{output}");
    }

    #[test]
    fn answer_has_priority_over_older_mail() {
        let output = fit_messages(vec![create_mail(1, "deploy is frozen"), create_answer(2, "eu-west")], 220);
        assert!(output.ends_with("A> eu-west\n(+1 more: `director inbox`)\n"), "{output}");
    }

    #[test]
    fn random_inbox_fits_budget_and_accounts_for_every_message() {
        for seed in 0..300 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let message_count = rng.usize(1..20);
            let mut messages = Vec::new();
            for sequence_number in 1..=message_count {
                let body = ["word ", "東京\n", "🙂"][rng.usize(..3)].repeat(rng.usize(1..200));
                if rng.bool() {
                    messages.push(create_answer(sequence_number, &body));
                } else {
                    messages.push(create_mail(sequence_number, &body));
                }
            }
            let budget_bytes = rng.usize(FOOTER_BYTES..6000);

            let output = fit_messages(messages, budget_bytes);

            assert!(output.len() <= budget_bytes, "seed {seed}: {} > {budget_bytes}", output.len());
            let omitted_count = message_count - output.lines().filter(|line| line.starts_with("- ")).count();
            let has_footer = output.ends_with(&format!("(+{omitted_count} more: `director inbox`)\n"));
            assert_eq!(has_footer, omitted_count > 0, "seed {seed}: {output}");
        }
    }
}
