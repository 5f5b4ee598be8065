//! Bash's syntax, cut down to what decides which programs run. Only this module and its child know
//! the parser.

mod words;

use std::borrow::Cow;
use std::rc::Rc;

use rable::{ListOperator, NodeKind};
pub(super) use words::{Part, Template};
use words::{free_text, template, text, with_choices, words_of};

use super::{GaveUp, NESTING_LIMIT};

#[derive(Debug, Clone)]
pub(super) enum Node {
    Simple {
        assignments: Vec<Template>,
        words: Vec<Template>,
    },
    Sequence(Vec<Node>),
    Pipeline(Vec<Node>),
    /// It runs in a shell of its own, so what it sets is lost.
    Apart(Rc<Node>),
    /// It runs apart too, and the line does not wait for it.
    Background(Rc<Node>),
    /// It may not run, so what it sets is unknown afterwards.
    Perhaps(Rc<Node>),
    For {
        variable: String,
        words: Vec<Template>,
        body: Rc<Node>,
    },
    Function {
        name: String,
        body: Rc<Node>,
    },
    Redirected(Rc<Node>, Vec<Redirect>),
    /// These are expanded, and nothing else is run.
    Expand(Vec<Template>),
}

#[derive(Debug, Clone)]
pub(super) enum Redirect {
    Write { target: Template, appends: bool, takes_output: bool },
    Read(Template),
    Text(Template),
}

/// `None` if it is not valid Bash.
pub(super) fn parse(source: &str) -> Result<Option<Node>, GaveUp> {
    let mut depth = 0_usize;
    for byte in without_document(source).bytes() {
        depth = (depth + usize::from(byte == b'(')).saturating_sub(usize::from(byte == b')'));
        if depth > NESTING_LIMIT {
            return Err(GaveUp::Nesting);
        }
    }
    let parsed = rable::parse(source, true)
        .ok()
        .or_else(|| rable::parse(&with_tests_joined(source)?, true).ok());
    Ok(parsed.map(|nodes| Node::Sequence(nodes.iter().map(node).collect())))
}

/// The lines of a script, counted from 0, on which a top-level command starts. A line that continues
/// a command, or lies in a block or a here-document, is not one. `None` if it is not valid Bash.
pub fn command_starts(script: &str) -> Option<Vec<usize>> {
    let nodes = rable::parse(script, true).ok()?;
    let characters: Vec<_> = script.chars().collect();
    let mut lines = Vec::new();
    for node in nodes.iter().filter(|node| !matches!(node.kind, NodeKind::Empty)) {
        let before = characters.get(..node.span.start)?;
        if before.iter().rev().take_while(|&&c| c != '\n').all(|c| c.is_whitespace()) {
            lines.push(before.iter().filter(|&&c| c == '\n').count());
        }
    }
    Some(lines)
}

/// Whether the parser is sure to be quick with this text.
pub(super) fn is_harmless(source: &str) -> bool {
    let parsed = without_document(source);
    source.len() <= 16 << 10
        && parsed.len() <= 400
        && parsed.bytes().filter(|byte| b"({`".contains(byte)).count() <= 4
}

/// The source without the body of its first quoted here-document, which the parser only skips.
fn without_document(source: &str) -> Cow<'_, str> {
    let around = source.split_once("<<'").and_then(|(before, rest)| {
        let (end, rest) = rest.split_once('\'')?;
        let (line, body) = rest.split_once('\n')?;
        let is_in_force = [before.trim_end_matches("\"$(cat "), line]
            .iter()
            .all(|part| !part.contains(['\'', '"', '\\', '#', '`', '(', '{', '[', '<']));
        let mut lines = body.split_inclusive('\n');
        if !is_in_force {
            return None;
        }
        lines.find(|line| line.strip_suffix('\n').unwrap_or(line) == end)?;
        Some([before, line].into_iter().chain(lines).collect())
    });
    around.map_or(Cow::Borrowed(source), Cow::Owned)
}

/// The source with each `[[ … ]]` on one line, if that changes it. The parser takes no other.
fn with_tests_joined(source: &str) -> Option<String> {
    let join = |part: &str| match part.split_once(" ]]") {
        Some((test, rest)) => format!("{} ]]{rest}", test.replace("\\\n", "").replace('\n', " ")),
        None => part.to_owned(),
    };
    let (before, rest) = source.split_once("[[ ")?;
    let parts: Vec<_> =
        [before.to_owned()].into_iter().chain(rest.split("[[ ").map(join)).collect();
    Some(parts.join("[[ ")).filter(|joined| joined != source)
}

fn node(parsed: &rable::Node) -> Node {
    let shared = |parsed| Rc::new(node(parsed));
    let perhaps = |parsed| Node::Perhaps(shared(parsed));
    let (plain, redirects): (Node, &[rable::Node]) = match &parsed.kind {
        NodeKind::Command { assignments, words, redirects } => (
            Node::Simple {
                assignments: assignments.iter().map(template).collect(),
                words: words.iter().flat_map(with_choices).collect(),
            },
            redirects,
        ),
        NodeKind::Pipeline { commands, .. } => {
            (Node::Pipeline(commands.iter().map(node).collect()), &[])
        }
        NodeKind::List { items } => {
            let before = [None].into_iter().chain(items.iter().map(|item| item.operator));
            let step = |(item, before): (&rable::ListItem, _)| match (before, item.operator) {
                (_, Some(ListOperator::Background)) => {
                    Node::Background(Rc::new(node(&item.command)))
                }
                (Some(ListOperator::Or), _) => Node::Perhaps(Rc::new(node(&item.command))),
                _ => node(&item.command),
            };
            (Node::Sequence(items.iter().zip(before).map(step).collect()), &[])
        }
        NodeKind::If { condition, then_body, else_body, redirects } => (
            Node::Sequence(
                [node(condition), perhaps(then_body)]
                    .into_iter()
                    .chain(else_body.as_deref().map(perhaps))
                    .collect(),
            ),
            redirects,
        ),
        NodeKind::While { condition, body, redirects }
        | NodeKind::Until { condition, body, redirects } => {
            (Node::Sequence(vec![node(condition), perhaps(body)]), redirects)
        }
        NodeKind::For { var, words, body, redirects }
        | NodeKind::Select { var, words, body, redirects } => {
            let arguments = || {
                vec![vec![Part::Variable { name: "@".to_owned(), fallback: None, quoted: true }]]
            };
            let words = words
                .as_ref()
                .map_or_else(arguments, |words| words.iter().flat_map(with_choices).collect());
            (Node::For { variable: var.clone(), words, body: shared(body) }, redirects)
        }
        NodeKind::ForArith { body, redirects, .. } => (perhaps(body), redirects),
        NodeKind::Case { word, patterns, redirects } => {
            let arms = patterns.iter().filter_map(|arm| arm.body.as_ref()).map(perhaps);
            (
                Node::Sequence(
                    [Node::Expand(vec![template(word)])].into_iter().chain(arms).collect(),
                ),
                redirects,
            )
        }
        NodeKind::Function { name, body } => {
            (Node::Function { name: name.clone(), body: shared(body) }, &[])
        }
        NodeKind::Subshell { body, redirects } => (Node::Apart(shared(body)), redirects),
        NodeKind::Coproc { command, .. } => (Node::Apart(shared(command)), &[]),
        NodeKind::BraceGroup { body, redirects }
        | NodeKind::ConditionalExpr { body, redirects } => (node(body), redirects),
        NodeKind::ArithmeticCommand { raw_content, redirects, .. } => {
            (Node::Expand(vec![free_text(raw_content)]), redirects)
        }
        NodeKind::Negation { pipeline: inner }
        | NodeKind::Time { pipeline: inner, .. }
        | NodeKind::UnaryTest { operand: inner, .. }
        | NodeKind::CondNot { operand: inner }
        | NodeKind::CondParen { inner } => (node(inner), &[]),
        NodeKind::BinaryTest { left, right, .. }
        | NodeKind::CondAnd { left, right }
        | NodeKind::CondOr { left, right } => (Node::Sequence(vec![node(left), node(right)]), &[]),
        NodeKind::CondTerm { value, .. } if value.contains(['$', '`']) => {
            (Node::Expand(words_of(value).unwrap_or_default()), &[])
        }
        _ => (Node::Sequence(Vec::new()), &[]),
    };
    if redirects.is_empty() {
        plain
    } else {
        Node::Redirected(Rc::new(plain), redirects.iter().filter_map(redirect).collect())
    }
}

fn redirect(parsed: &rable::Node) -> Option<Redirect> {
    match &parsed.kind {
        NodeKind::HereDoc { content, quoted: true, .. } => {
            Some(Redirect::Text(vec![text(content, true)]))
        }
        NodeKind::HereDoc { content, .. } => Some(Redirect::Text(free_text(content))),
        NodeKind::Redirect { op, target, fd, .. } => {
            let is_number = |word: &str| word.chars().all(|c| c.is_ascii_digit() || c == '-');
            let is_descriptor =
                matches!(&target.kind, NodeKind::Word { value, .. } if is_number(value));
            match op.as_str() {
                "<<<" => Some(Redirect::Text([template(target), vec![text("\n", true)]].concat())),
                "<" => Some(Redirect::Read(template(target))),
                ">&" if is_descriptor => None,
                ">" | ">>" | ">|" | "&>" | "&>>" | ">&" | "<>" => Some(Redirect::Write {
                    target: template(target),
                    appends: op.ends_with(">>") || op == "<>",
                    takes_output: matches!(fd, -1 | 1),
                }),
                _ => None,
            }
        }
        _ => None,
    }
}
