//! Finds near-duplicate texts by the Jaccard similarity of their terms, weighted by rarity.
//!
//! Two similar texts share one of their rarest terms, so only those are indexed. Each text is compared with
//! a bounded number of others, which keeps the time linear.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use crate::store::search::analyzer::{WordKind, stem_word, visit_words};

const MIN_SIMILARITY: f64 = 0.7;
/// Texts that are not identical must have this many terms in common.
const MIN_SHARED_TERM_COUNT: usize = 2;
const MAX_INDEXED_TERM_COUNT: usize = 16;
const MAX_CANDIDATES_PER_TERM: usize = 16;
/// More texts than this that differ only in their numbers are a series, such as one item for each shard.
const MAX_NUMBER_VARIANT_COUNT: usize = 3;
/// A longer first line is prose, in which a different word is usually a synonym.
const MAX_TITLE_WORD_COUNT: usize = 10;
const STOP_WORDS: [&str; 26] = [
    "a", "an", "and", "are", "as", "at", "be", "by", "for", "from", "in", "into", "is", "it", "its", "of",
    "on", "our", "should", "that", "the", "this", "to", "we", "will", "with",
];

type TermId = usize;

#[derive(Clone, Copy, Debug)]
pub(super) struct Text<'a> {
    pub(super) body: &'a str,
    pub(super) area: Option<&'a str>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Similarity {
    SameWords,
    DifferentNumbers,
    Partial { percent: u32 },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct SimilarPair {
    pub(super) index: usize,
    /// Lower than `index`, and never the `index` of another pair.
    pub(super) original_index: usize,
    pub(super) similarity: Similarity,
}

/// Each list is sorted and distinct.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
struct TermSets {
    words: Vec<TermId>,
    numbers: Vec<TermId>,
    /// The numbers of tickets, as in `#12` and `OPS-12`.
    references: Vec<TermId>,
    /// Those of `words` that identify the subject: the words of a title, and the names in a longer first line.
    subjects: Vec<TermId>,
}

#[derive(Debug)]
struct Document<'a> {
    terms: &'a TermSets,
    area: Option<&'a str>,
    total_weight: f64,
    is_in_series: bool,
}

pub(super) fn find_similar_texts(texts: &[Text]) -> Vec<SimilarPair> {
    let mut vocabulary = Vocabulary::default();
    let term_sets: Vec<TermSets> = texts.iter().map(|text| vocabulary.extract_terms(text.body)).collect();
    let weights = compute_weights(&term_sets, vocabulary.ids_by_term.len());
    let documents = build_documents(texts, &term_sets, &weights);

    let mut pairs = Vec::new();
    let mut indexes_by_terms: HashMap<&TermSets, usize> = HashMap::new();
    let mut postings: Vec<Vec<usize>> = vec![Vec::new(); weights.len()];
    for (index, document) in documents.iter().enumerate() {
        if document.terms.words.is_empty() {
            continue;
        }
        if let Some(&original_index) = indexes_by_terms.get(document.terms) {
            pairs.push(SimilarPair { index, original_index, similarity: Similarity::SameWords });
            continue;
        }
        let rare_terms = select_rare_terms(document, &weights);
        let mut candidate_indexes = Vec::new();
        for &term in &rare_terms {
            candidate_indexes.extend(postings[term].iter().rev().take(MAX_CANDIDATES_PER_TERM));
        }
        if let Some(pair) = find_best_pair(&documents, index, candidate_indexes, &weights) {
            pairs.push(pair);
            continue;
        }
        indexes_by_terms.insert(document.terms, index);
        for term in rare_terms {
            postings[term].push(index);
        }
    }
    pairs
}

#[derive(Debug, Default)]
struct Vocabulary {
    ids_by_term: HashMap<String, TermId>,
    /// Avoids stemming a word twice. A stop word has no id.
    ids_by_word: HashMap<String, Option<TermId>>,
}

impl Vocabulary {
    fn extract_terms(&mut self, body: &str) -> TermSets {
        let mut terms = TermSets::default();
        let first_line_length = body.find('\n').unwrap_or(body.len());
        let mut first_line_words = Vec::new();
        visit_words(body, |word| {
            if word.kind != WordKind::Whole {
                return;
            }
            let Some(id) = self.intern_word(word.text) else {
                return;
            };
            if !word.text.starts_with(|first: char| first.is_ascii_digit()) {
                terms.words.push(id);
                if word.range.start >= first_line_length {
                    return;
                }
                first_line_words.push(id);
                if is_part_of_name(body, &word.range) {
                    terms.subjects.push(id);
                }
            } else if matches!(body.as_bytes()[..word.range.start], [.., b'#'] | [.., b'A'..=b'Z', b'-']) {
                terms.references.push(id);
            } else {
                terms.numbers.push(id);
            }
        });
        if first_line_words.len() <= MAX_TITLE_WORD_COUNT {
            // The first word is usually a verb, such as "add" or "implement".
            terms.subjects.extend(first_line_words.iter().skip(1));
        }
        for ids in [&mut terms.words, &mut terms.numbers, &mut terms.references, &mut terms.subjects] {
            ids.sort_unstable();
            ids.dedup();
            ids.shrink_to_fit();
        }
        terms
    }

    fn intern_word(&mut self, word: &str) -> Option<TermId> {
        if let Some(&id) = self.ids_by_word.get(word) {
            return id;
        }
        let mut id = None;
        if !STOP_WORDS.contains(&word) {
            let next_id = self.ids_by_term.len();
            id = Some(*self.ids_by_term.entry(stem_word(word).into_owned()).or_insert(next_id));
        }
        self.ids_by_word.insert(word.to_owned(), id);
        id
    }
}

fn is_part_of_name(body: &str, word_range: &Range<usize>) -> bool {
    let bytes = body.as_bytes();
    let word = &bytes[word_range.clone()];
    word.iter().any(|&byte| byte == b'_' || byte.is_ascii_digit())
        || word.array_windows().any(|[left, right]| left.is_ascii_lowercase() && right.is_ascii_uppercase())
        || matches!(bytes[..word_range.start], [.., b'/' | b'.' | b'-' | b'`'])
        || matches!(bytes[word_range.end..], [b':', ..] | [b'/' | b'.' | b'-' | b'(', b')' | b'a'..=b'z', ..])
}

/// Returns the inverse document frequency of each term, so that text from a template has little weight.
fn compute_weights(term_sets: &[TermSets], term_count: usize) -> Vec<f64> {
    let mut document_counts = vec![0_u32; term_count];
    for terms in term_sets {
        for &term in &terms.words {
            document_counts[term] += 1;
        }
    }
    let mut weights = Vec::new();
    for document_count in document_counts {
        // A term that only one pair shares is as rare as a term can be.
        weights.push((term_sets.len() as f64 / f64::from(document_count.max(2))).ln_1p());
    }
    weights
}

fn build_documents<'a>(texts: &[Text<'a>], term_sets: &'a [TermSets], weights: &[f64]) -> Vec<Document<'a>> {
    let mut variants_by_words: HashMap<&[TermId], HashSet<&[TermId]>> = HashMap::new();
    for terms in term_sets {
        variants_by_words.entry(&terms.words).or_default().insert(&terms.numbers);
    }
    let mut documents = Vec::new();
    for (text, terms) in texts.iter().zip(term_sets) {
        documents.push(Document {
            terms,
            area: text.area,
            total_weight: terms.words.iter().map(|&term| weights[term]).sum(),
            is_in_series: variants_by_words[terms.words.as_slice()].len() > MAX_NUMBER_VARIANT_COUNT,
        });
    }
    documents
}

/// Selects the rarest terms, until the others weigh too little to make a text similar.
fn select_rare_terms(document: &Document, weights: &[f64]) -> Vec<TermId> {
    let mut terms = document.terms.words.clone();
    terms.sort_by(|&left, &right| weights[right].total_cmp(&weights[left]));
    let mut remaining_weight = document.total_weight;
    let mut rare_terms = Vec::new();
    for term in terms.into_iter().take(MAX_INDEXED_TERM_COUNT) {
        if remaining_weight < MIN_SIMILARITY * document.total_weight {
            break;
        }
        remaining_weight -= weights[term];
        rare_terms.push(term);
    }
    rare_terms
}

fn find_best_pair(
    documents: &[Document],
    index: usize,
    mut candidate_indexes: Vec<usize>,
    weights: &[f64],
) -> Option<SimilarPair> {
    candidate_indexes.sort_unstable();
    candidate_indexes.dedup();
    let document = &documents[index];
    let mut best_score = 0.0;
    let mut best_index = None;
    for candidate_index in candidate_indexes {
        let score = compute_similarity(document, &documents[candidate_index], weights);
        if score >= MIN_SIMILARITY && score > best_score {
            best_score = score;
            best_index = Some(candidate_index);
        }
    }
    let original_index = best_index?;
    let mut similarity = Similarity::Partial { percent: ((best_score * 100.0) as u32).min(99) };
    let original_numbers = &documents[original_index].terms.numbers;
    let numbers = &document.terms.numbers;
    if !numbers.is_empty() && !original_numbers.is_empty() && numbers != original_numbers {
        similarity = Similarity::DifferentNumbers;
    }
    Some(SimilarPair { index, original_index, similarity })
}

/// Returns 0 for texts that cannot be similar, or that are about different things.
fn compute_similarity(left: &Document, right: &Document, weights: &[f64]) -> f64 {
    let min_weight = left.total_weight.min(right.total_weight);
    if min_weight < MIN_SIMILARITY * left.total_weight.max(right.total_weight)
        || has_other_subject(left, right)
    {
        return 0.0;
    }
    let mut shared_count = 0;
    let mut shared_weight = 0.0;
    for term in &left.terms.words {
        if right.terms.words.binary_search(term).is_ok() {
            shared_count += 1;
            shared_weight += weights[*term];
        }
    }
    if shared_count < MIN_SHARED_TERM_COUNT {
        return 0.0;
    }
    shared_weight / (left.total_weight + right.total_weight - shared_weight)
}

fn has_other_subject(left: &Document, right: &Document) -> bool {
    if let (Some(left_area), Some(right_area)) = (left.area, right.area)
        && !left_area.eq_ignore_ascii_case(right_area)
    {
        return true;
    }
    if (left.is_in_series || right.is_in_series) && left.terms.numbers != right.terms.numbers {
        return true;
    }
    // A changed value leaves the words as they were.
    if has_conflicting_terms(&left.terms.numbers, &right.terms.numbers)
        && left.terms.words != right.terms.words
    {
        return true;
    }
    if has_extra_term(&left.terms.subjects, &right.terms.words)
        && has_extra_term(&right.terms.subjects, &left.terms.words)
    {
        return true;
    }
    has_conflicting_terms(&left.terms.references, &right.terms.references)
}

/// Returns whether each list has a term that the other lacks.
fn has_conflicting_terms(left: &[TermId], right: &[TermId]) -> bool {
    has_extra_term(left, right) && has_extra_term(right, left)
}

fn has_extra_term(terms: &[TermId], other_terms: &[TermId]) -> bool {
    terms.iter().any(|term| other_terms.binary_search(term).is_err())
}
