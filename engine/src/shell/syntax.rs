//! Bash's syntax, cut down to what decides which programs run. Only this module knows the parser.

use std::rc::Rc;

use rable::{ListOperator, NodeKind};

use super::{GaveUp, NESTING_LIMIT};

/// The most words that braces make of one.
const MAX_CHOICES: usize = 64;
/// The most places that are tried as the end of a substitution in free text.
const MAX_ENDINGS: usize = 16;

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

/// A word before expansion.
pub(super) type Template = Vec<Part>;

#[derive(Debug, Clone)]
pub(super) enum Part {
    Text {
        text: String,
        quoted: bool,
    },
    Variable {
        name: String,
        fallback: Option<Template>,
        quoted: bool,
    },
    Output {
        command: Rc<Node>,
        quoted: bool,
    },
    /// Its value is unknown, but getting it runs this.
    Unknown(Rc<Node>),
    /// The elements of an array that is being assigned.
    Array(Vec<Template>),
}

/// `None` if it is not valid Bash.
pub(super) fn parse(source: &str) -> Result<Option<Node>, GaveUp> {
    let mut depth = 0_usize;
    for byte in source.bytes() {
        depth = (depth + usize::from(byte == b'(')).saturating_sub(usize::from(byte == b')'));
        if depth > NESTING_LIMIT {
            return Err(GaveUp::Nesting);
        }
    }
    Ok(rable::parse(source, true)
        .ok()
        .map(|nodes| Node::Sequence(nodes.iter().map(node).collect())))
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
                (_, Some(ListOperator::Background)) => Node::Apart(Rc::new(node(&item.command))),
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
            let is_descriptor = matches!(&target.kind, NodeKind::Word { value, .. } if value.chars().all(|c| c.is_ascii_digit() || c == '-'));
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

fn text(text: impl Into<String>, quoted: bool) -> Part {
    Part::Text { text: text.into(), quoted }
}

/// The words of a list such as `a "b c"`.
fn words_of(list: &str) -> Option<Vec<Template>> {
    match &rable::parse(&format!(": {list}"), true).ok()?[..] {
        [rable::Node { kind: NodeKind::Command { words, .. }, .. }] => {
            Some(words.iter().skip(1).flat_map(with_choices).collect())
        }
        _ => None,
    }
}

/// The words that `{a,b}` makes of one.
fn with_choices(word: &rable::Node) -> Vec<Template> {
    let NodeKind::Word { parts, .. } = &word.kind else { return Vec::new() };
    if !parts.iter().any(|part| matches!(part.kind, NodeKind::BraceExpansion { .. })) {
        return vec![template(word)];
    }
    let (mut words, mut quoted) = (vec![Template::new()], false);
    for part in parts {
        let choices = match &part.kind {
            NodeKind::BraceExpansion { content } => {
                let list = content
                    .strip_prefix('{')
                    .and_then(|list| list.strip_suffix('}'))
                    .filter(|list| {
                        list.contains(',') && !list.contains(['{', '"', '\'', '$', '\\', '`'])
                    });
                list.map_or_else(
                    || vec![vec![unknown(content)]],
                    |list| list.split(',').map(|choice| vec![text(choice, false)]).collect(),
                )
            }
            _ => vec![convert(part, "", &mut quoted)],
        };
        words = words
            .iter()
            .flat_map(|start| choices.iter().map(move |choice| [&start[..], choice].concat()))
            .take(MAX_CHOICES)
            .collect();
    }
    words
}

fn template(word: &rable::Node) -> Template {
    let NodeKind::Word { value, parts, .. } = &word.kind else { return Template::new() };
    let array = value
        .split_once("=(")
        .filter(|(name, _)| name.chars().all(|c| c.is_alphanumeric() || "_+".contains(c)));
    if let Some((name, list)) = array.and_then(|(name, list)| Some((name, list.strip_suffix(')')?)))
    {
        let lines = list
            .lines()
            .map(|line| words_of(line.trim_end_matches('\\')))
            .collect::<Option<Vec<_>>>()
            .map(|lines| lines.concat());
        let elements = words_of(list).or(lines).unwrap_or_else(|| vec![vec![unknown(list)]]);
        return vec![text(format!("{name}="), false), Part::Array(elements)];
    }
    let mut quoted = false;
    parts.iter().flat_map(|part| convert(part, value, &mut quoted)).collect()
}

/// `quoted` says whether a double quote is open, since one can span several parts.
fn convert(part: &rable::Node, word: &str, quoted: &mut bool) -> Template {
    vec![match &part.kind {
        NodeKind::WordLiteral { value } => return literal(value, quoted),
        NodeKind::BraceExpansion { content } => text(content, true),
        NodeKind::AnsiCQuote { decoded, .. } => text(decoded.replace('\0', ""), true),
        NodeKind::LocaleString { inner, .. } => return free_text(inner),
        NodeKind::ParamExpansion { param, op: None, .. } => {
            Part::Variable { name: param.clone(), fallback: None, quoted: *quoted }
        }
        NodeKind::ParamExpansion { param, op: Some(op), arg }
            if matches!(op.as_str(), ":-" | "-" | ":=" | "=") =>
        {
            let source = arg.as_deref().unwrap_or_default();
            let listed = if *quoted { None } else { words_of(source) };
            let fallback =
                listed.map_or_else(|| free_text(source), |words| words.join(&text(" ", false)));
            Part::Variable { name: param.clone(), fallback: Some(fallback), quoted: *quoted }
        }
        // Like a branch of a condition, the alternative counts.
        NodeKind::ParamExpansion { op: Some(op), arg: Some(source), .. }
            if !*quoted && matches!(op.as_str(), ":+" | "+") && source.starts_with('-') =>
        {
            let words = words_of(source).unwrap_or_default().join(&text(" ", false));
            Part::Variable { name: String::new(), fallback: Some(words), quoted: false }
        }
        NodeKind::ParamExpansion { arg, .. } => unknown(arg.as_deref().unwrap_or_default()),
        NodeKind::CommandSubstitution { command, .. } => {
            Part::Output { command: Rc::new(node(command)), quoted: *quoted }
        }
        NodeKind::ProcessSubstitution { command, .. } => Part::Unknown(Rc::new(node(command))),
        // The parser keeps no text for this part, so the substitutions are sought in the word's.
        NodeKind::ArithmeticExpansion { .. } => {
            unknown(word.split_once("$((").map_or("", |(_, rest)| rest))
        }
        _ => unknown(""),
    }]
}

fn unknown(source: &str) -> Part {
    Part::Unknown(Rc::new(Node::Expand(vec![free_text(source)])))
}

/// Takes the quotes and backslashes out of literal text.
fn literal(raw: &str, quoted: &mut bool) -> Template {
    let mut parts = Template::new();
    let mut rest = raw;
    while let Some(at) = rest.find(|c| c == '"' || c == '\\' || c == '\'' && !*quoted) {
        parts.extend((at > 0).then(|| text(&rest[..at], *quoted)));
        let (mark, after) = rest[at..].split_at(1);
        let (content, next) = match (mark, after.chars().next()) {
            ("'", _) => after.split_once('\'').unwrap_or((after, "")),
            ("\\", Some('\n')) => {
                rest = &after[1..];
                continue;
            }
            ("\\", Some(c)) if !*quoted || "$`\"\\".contains(c) => after.split_at(c.len_utf8()),
            ("\\", _) => (mark, after),
            _ => {
                *quoted = !*quoted;
                // An empty text keeps `""` a word. It must not do that for `"$@"`.
                if !*quoted || !after.starts_with('"') {
                    rest = after;
                    continue;
                }
                ("", after)
            }
        };
        parts.push(text(content, true));
        rest = next;
    }
    parts.extend((!rest.is_empty()).then(|| text(rest, *quoted)));
    parts
}

/// Text in which quotes mean nothing but substitutions still run, such as a here-document. The
/// parser leaves these unread, so each substitution is cut out and parsed by itself.
fn free_text(source: &str) -> Template {
    let mut parts = Template::new();
    let mut rest = source;
    while let Some(at) = rest.find(['$', '`', '\\']) {
        parts.push(text(&rest[..at], true));
        rest = &rest[at..];
        if let Some(escaped) =
            rest.strip_prefix('\\').filter(|after| after.starts_with(['$', '`', '\\', '\n']))
        {
            parts.push(text(escaped[..1].trim_start_matches('\n'), true));
            rest = &escaped[1..];
        } else if let Some((length, mut found)) = substitution(rest) {
            parts.append(&mut found);
            rest = &rest[length..];
        } else {
            parts.push(text(&rest[..1], true));
            rest = &rest[1..];
        }
    }
    parts.push(text(rest, true));
    parts
}

/// The substitution that `source` starts with, and its length.
fn substitution(source: &str) -> Option<(usize, Template)> {
    let closer = match source.as_bytes() {
        [b'`', ..] => '`',
        [b'$', b'(', ..] => ')',
        [b'$', b'{', ..] => '}',
        [b'$', first, ..] if first.is_ascii_alphanumeric() || b"_@*".contains(first) => {
            let is_name =
                |c: char| (c.is_ascii_alphanumeric() || c == '_') && !first.is_ascii_digit();
            let end =
                source[1..].find(|c| !is_name(c)).map_or(source.len(), |length| length.max(1) + 1);
            return Some((
                end,
                vec![Part::Variable {
                    name: source[1..end].to_owned(),
                    fallback: None,
                    quoted: true,
                }],
            ));
        }
        _ => return None,
    };
    let mut ends = source[1..].match_indices(closer).map(|(at, _)| at + 2).take(MAX_ENDINGS);
    ends.find_map(|end| {
        Some((
            end,
            words_of(&format!("\"{}\"", &source[..end]))?
                .pop()
                .filter(|parts| parts.iter().any(|part| !matches!(part, Part::Text { .. })))?,
        ))
    })
}
