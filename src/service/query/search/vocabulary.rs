//! English words that say little about the subject of a text.

use crate::store::search::analyzer::stem_word;

const STOP_WORDS: &str = "\
    a about after again all also am an and any are aren as at be because been before being both but by can \
    cannot could couldn d did didn do does doesn doing don for from had has have having he her here him his \
    how i if in into is isn it its just ll m me more most my no nor not of on once only or other our re s \
    she should shouldn so some such t than that the their them then there these they this those to too us ve \
    very was wasn we were weren what when where whether which while who whom why will with won would wouldn \
    you your";

/// The words of conversation, and of instructions that fit any task.
const GENERIC_WORDS: &str = "\
    able above actually add afternoon agree ahead almost already alright always amazing another answer \
    anything anyway apologize apply approach approve ask attempt away awesome back bad begin below best \
    better big bit break brief bug bye call cancel care carry case certain change check cheers clarify clear \
    close code come commit complete confirm confuse continue cool correct couple current day describe detail \
    diff different done down each earlier easy edit either else end enough error even evening ever every \
    everything exactly example excellent explain fail fair far fast favorite feel few file fine finish first \
    fix forget forward four fun further get give go good goodbye got great guess half hang happen happy hard \
    hear hello help hey hi hmm hold hope hour idea ignore implement improve instead interesting issue job \
    joke keep kind know last late later leave less let lgtm like line list little long look lot love lunch \
    make many matter maybe mean meant might mind minute miss mistake moment morning move much must name need \
    never nevermind new next nice night none nope nothing now off oh ok okay old one oops option out over \
    part pause perfect perhaps pick plan please point possible previous probably problem proceed progress \
    push put question quick quite rather read ready really redo remove repeat rest result resume retry \
    revert right run said same say second see seem sense short shorter show simple simpler simply since \
    small someone something soon sorry sound start status step still stop stuff suggest summarize summary \
    sure take talk task tell test thank thing think third though thought three through thx time today \
    tomorrow try two understand understood undo until up update use version wait want way weather week \
    weekend welcome well whatever without word work worry wow write wrong yeah yep yes yesterday yet yup";

pub(super) fn is_stop_word(word: &str) -> bool {
    iter_words_with_prefix(STOP_WORDS, word).any(|stop_word| stop_word == word)
}

pub(super) fn is_generic_term(term: &str) -> bool {
    if !term.is_ascii() {
        // A pair of hiragana is grammar, or a part of a greeting.
        return term.chars().all(|character| matches!(character, '\u{3041}'..='\u{309F}'));
    }
    if term.len() == 1 || (term.len() == 2 && term.bytes().all(|byte| byte.is_ascii_digit())) {
        return true;
    }
    // Stemming never changes the first two letters of these words.
    iter_words_with_prefix(GENERIC_WORDS, &term[..2]).any(|word| stem_word(word) == term)
}

/// The lists are strings, because each element of an array of strings costs a relocation at start-up.
fn iter_words_with_prefix<'a>(words: &'a str, prefix: &'a str) -> impl Iterator<Item = &'a str> {
    let offsets = memchr::memmem::find_iter(words.as_bytes(), prefix.as_bytes());
    let word_offsets = offsets.filter(|&offset| offset == 0 || words.as_bytes()[offset - 1] == b' ');
    word_offsets.filter_map(|offset| words[offset..].split(' ').next())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_listed_word_is_found() {
        for word in STOP_WORDS.split(' ') {
            assert!(is_stop_word(word), "{word}");
        }
        for word in GENERIC_WORDS.split(' ') {
            assert!(is_generic_term(&stem_word(word)), "{word}");
        }
    }

    #[test]
    fn inflected_word_is_generic_and_subject_is_not() {
        assert!(is_generic_term(&stem_word("changes")));
        assert!(!is_generic_term(&stem_word("pagination")));
        assert!(!is_generic_term("ui"));
        assert!(!is_stop_word("theme"));
    }
}
