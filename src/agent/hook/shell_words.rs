//! Splits a command line into simple commands. It expands nothing, and accepts any input.

use std::iter::Peekable;
use std::mem;
use std::str::Chars;

#[derive(Debug, Default, PartialEq)]
pub(super) struct SimpleCommand {
    /// Without quotes. Includes the source of an input redirection.
    pub(super) words: Vec<String>,
    /// The targets of `>` and `>>`.
    pub(super) output_paths: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default)]
enum WordRole {
    #[default]
    Argument,
    OutputPath,
    HeredocDelimiter,
}

#[derive(Debug)]
struct Lexer<'a> {
    characters: Peekable<Chars<'a>>,
    commands: Vec<SimpleCommand>,
    command: SimpleCommand,
    word: String,
    word_role: WordRole,
    /// The delimiters of the here-documents that start on the next line.
    heredoc_delimiters: Vec<String>,
}

/// Omits comments and the bodies of here-documents.
pub(super) fn split_commands(command_line: &str) -> Vec<SimpleCommand> {
    let mut lexer = Lexer {
        characters: command_line.chars().peekable(),
        commands: Vec::new(),
        command: SimpleCommand::default(),
        word: String::new(),
        word_role: WordRole::Argument,
        heredoc_delimiters: Vec::new(),
    };
    while let Some(character) = lexer.characters.next() {
        lexer.process_character(character);
    }
    lexer.end_command();
    lexer.commands
}

impl Lexer<'_> {
    fn process_character(&mut self, character: char) {
        match character {
            '\'' | '"' => self.read_quoted_text(character),
            '\\' => self.word.extend(self.characters.next().filter(|&escaped| escaped != '\n')),
            '#' if self.word.is_empty() => {
                self.read_line();
                self.end_line();
            }
            '\n' => self.end_line(),
            ';' | '&' | '|' | '(' | ')' | '`' => self.end_command(),
            '>' => {
                self.end_word();
                // `>&2` names a descriptor.
                if self.characters.next_if_eq(&'&').is_none() {
                    self.word_role = WordRole::OutputPath;
                }
            }
            '<' => {
                self.end_word();
                // `<<<` is followed by a word, and not by a here-document.
                if self.characters.next_if_eq(&'<').is_some() && self.characters.next_if_eq(&'<').is_none() {
                    self.characters.next_if_eq(&'-');
                    self.word_role = WordRole::HeredocDelimiter;
                }
            }
            ' ' | '\t' | '\r' => self.end_word(),
            _ => self.word.push(character),
        }
    }

    fn read_quoted_text(&mut self, quote: char) {
        while let Some(character) = self.characters.next() {
            if character == quote {
                return;
            }
            if character == '\\' && quote == '"' {
                self.word.extend(self.characters.next());
            } else {
                self.word.push(character);
            }
        }
    }

    fn read_line(&mut self) -> String {
        self.characters.by_ref().take_while(|&character| character != '\n').collect()
    }

    fn end_word(&mut self) {
        if self.word.is_empty() {
            return;
        }
        let word = mem::take(&mut self.word);
        match mem::take(&mut self.word_role) {
            WordRole::Argument => self.command.words.push(word),
            WordRole::OutputPath => self.command.output_paths.push(word),
            WordRole::HeredocDelimiter => self.heredoc_delimiters.push(word),
        }
    }

    fn end_command(&mut self) {
        self.end_word();
        self.word_role = WordRole::Argument;
        if self.command != SimpleCommand::default() {
            self.commands.push(mem::take(&mut self.command));
        }
    }

    fn end_line(&mut self) {
        self.end_command();
        for delimiter in mem::take(&mut self.heredoc_delimiters) {
            while self.characters.peek().is_some() && self.read_line().trim() != delimiter {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Joins words with `,` and commands with `;`, and prefixes output paths with `>`.
    fn describe_commands(command_line: &str) -> String {
        let mut descriptions = Vec::new();
        for mut command in split_commands(command_line) {
            command.words.extend(command.output_paths.iter().map(|path| format!(">{path}")));
            descriptions.push(command.words.join(","));
        }
        descriptions.join(";")
    }

    #[test]
    fn operators_quotes_and_redirections_are_recognized() {
        let cases = [
            ("cat a|head -3&&ls;wc <b", "cat,a;head,-3;ls;wc,b"),
            (r#"cat 'a b' "c \"d" e\ f"#, "cat,a b,c \"d,e f"),
            ("echo 'a > b' >>c >&2", "echo,a > b,2,>c"),
            ("echo $(cat a) # it's b\nls \\\n c", "echo,$;cat,a;ls,c"),
            ("cat <<< a\nls", "cat,a;ls"),
            ("cat 'unterminated", "cat,unterminated"),
        ];
        for (command_line, expected) in cases {
            assert_eq!(describe_commands(command_line), expected, "{command_line}");
        }
    }

    #[test]
    fn heredoc_body_is_omitted() {
        assert_eq!(describe_commands("cat > a <<-'EOF'\nit's > b\n\tEOF\nls c"), "cat,>a;ls,c");
        assert_eq!(describe_commands("cat <<EOF\nunterminated"), "cat");
    }
}
