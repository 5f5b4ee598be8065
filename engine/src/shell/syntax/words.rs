//! The parts of a word: text, quotes, variables and substitutions.

use std::rc::Rc;

use rable::NodeKind;

use super::{Node, node};

/// The most words that braces make of one.
const MAX_CHOICES: usize = 64;
/// The most places that are tried as the end of a substitution in free text.
const MAX_ENDINGS: usize = 16;

/// A word before expansion.
pub(in crate::shell) type Template = Vec<Part>;

#[derive(Debug, Clone)]
pub(in crate::shell) enum Part {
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

pub(super) fn text(text: impl Into<String>, quoted: bool) -> Part {
    Part::Text { text: text.into(), quoted }
}

/// The words of a list such as `a "b c"`.
pub(super) fn words_of(list: &str) -> Option<Vec<Template>> {
    match &rable::parse(&format!(": {list}"), true).ok()?[..] {
        [rable::Node { kind: NodeKind::Command { words, .. }, .. }] => {
            Some(words.iter().skip(1).flat_map(with_choices).collect())
        }
        _ => None,
    }
}

/// The words that `{a,b}` makes of one.
pub(super) fn with_choices(word: &rable::Node) -> Vec<Template> {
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

pub(super) fn template(word: &rable::Node) -> Template {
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
        if at > 0 {
            parts.push(text(&rest[..at], *quoted));
        }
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
    if !rest.is_empty() {
        parts.push(text(rest, *quoted));
    }
    parts
}

/// Text in which quotes mean nothing but substitutions still run, such as a here-document. The
/// parser leaves these unread, so each substitution is cut out and parsed by itself.
pub(super) fn free_text(source: &str) -> Template {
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
