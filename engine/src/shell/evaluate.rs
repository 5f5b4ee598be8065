//! Follows a parsed line as the shell would, noting what it runs rather than running it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::launchers::{self, Launch};
use super::syntax::{self, Node, Part, Redirect, Template};
use super::{GaveUp, Input, Invocation, NESTING_LIMIT, Reading, Redirection, Syntax, Word, output};

/// Loops and doubling variables can make far more work than a line's length suggests. This bounds
/// it, in bytes made and copied.
const BUDGET: usize = 8 << 20;
const COST_OF_A_STEP: usize = 1000;
/// The rounds of a loop that are followed. Later ones rarely show anything new.
const MAX_ROUNDS: usize = 32;

#[derive(Debug, Clone, PartialEq)]
struct Variable {
    /// One, unless it is an array.
    values: Rc<[Word]>,
    is_exported: bool,
}

/// What one shell knows. A variable that the line has not set is unknown, not empty.
#[derive(Debug, Clone, Default)]
pub(super) struct Scope {
    variables: BTreeMap<String, Variable>,
    functions: BTreeMap<String, Rc<Node>>,
    /// `$1` and on, if known.
    arguments: Option<Rc<[Word]>>,
    folder: Option<PathBuf>,
}

impl Scope {
    pub(super) fn values(&self, name: &str) -> Option<Vec<Word>> {
        let (name, index) =
            name.strip_suffix(']').and_then(|name| name.split_once('[')).unwrap_or((name, "0"));
        let select = |values: &[Word], index: &str| match index {
            "@" => Some(values.to_vec()),
            "*" => Some(vec![Word::join(values)]),
            _ => Some(vec![values.get(index.parse::<usize>().ok()?).cloned().unwrap_or_default()]),
        };
        match name.parse::<usize>() {
            Ok(number) => select(self.arguments.as_ref()?, &number.checked_sub(1)?.to_string()),
            Err(_) if matches!(name, "@" | "*") => select(self.arguments.as_ref()?, name),
            Err(_) if name == "PWD" => Some(vec![Word::new(self.folder.as_ref()?.to_str()?)]),
            Err(_) => select(&self.variables.get(name)?.values, index),
        }
    }

    fn set(&mut self, name: &str, values: Vec<Word>, export: bool) {
        let is_exported =
            export || self.variables.get(name).is_some_and(|variable| variable.is_exported);
        self.variables.insert(name.to_owned(), Variable { values: values.into(), is_exported });
    }

    fn environment(&self) -> BTreeMap<String, Word> {
        let exported = self.variables.iter().filter(|(_, variable)| variable.is_exported);
        exported.map(|(name, variable)| (name.clone(), Word::join(&variable.values))).collect()
    }

    /// Forgets what differs in `other`, a branch that may or may not have run.
    fn merge(&mut self, other: Self) {
        if self.folder != other.folder {
            self.folder = None;
        }
        self.variables.retain(|name, _| other.variables.contains_key(name));
        for (name, variable) in other.variables {
            if self.variables.get(&name) != Some(&variable) {
                self.set(&name, vec![Word::unknown()], variable.is_exported);
            }
        }
        self.functions = other.functions;
    }
}

#[derive(Debug)]
pub(super) struct Reader {
    reading: Reading,
    budget: usize,
    depth: usize,
    /// Which texts may be parsed. Any other is too much effort.
    may_parse: fn(&str) -> bool,
}

/// A command's standard output, if that is known.
type Output = Result<Option<Word>, GaveUp>;

pub(super) fn read(
    line: &str,
    folder: &Path,
    home: &Path,
    may_parse: fn(&str) -> bool,
) -> Result<Reading, GaveUp> {
    let mut scope = Scope { folder: Some(folder.to_owned()), ..Scope::default() };
    scope.set("HOME", vec![Word::new(home.to_string_lossy())], true);
    let is_foreign = looks_like_powershell(line);
    let mut reader = Reader {
        reading: Reading { is_foreign, ..Reading::default() },
        budget: BUDGET,
        depth: 0,
        may_parse,
    };
    reader.script(line, &mut scope, &Input::Unknown)?;
    Ok(reader.reading)
}

/// A host may call its shell Bash whatever it is. Windows paths and variables, outside quotes, tell.
fn looks_like_powershell(line: &str) -> bool {
    let unquoted = line.lines().next().unwrap_or_default().split(['\'', '"']).step_by(2);
    unquoted.flat_map(|part| part.split(' ')).any(|word| match word.as_bytes() {
        [b'.', b'\\', letter, ..] | [letter, b':', b'\\', ..] => letter.is_ascii_alphabetic(),
        _ => word.starts_with("$env:"),
    })
}

impl Reader {
    pub(super) fn spend(&mut self, cost: usize) -> Result<(), GaveUp> {
        self.budget = self.budget.checked_sub(cost).ok_or(GaveUp::Effort)?;
        Ok(())
    }

    fn deeper(&mut self, step: impl FnOnce(&mut Self) -> Output) -> Output {
        self.depth += 1;
        let output = if self.depth > NESTING_LIMIT { Err(GaveUp::Nesting) } else { step(self) };
        self.depth -= 1;
        output
    }

    fn script(&mut self, source: &str, scope: &mut Scope, input: &Input) -> Output {
        self.spend(if (self.may_parse)(source) { source.len() * 8 } else { usize::MAX })?;
        let Some(node) = syntax::parse(source)? else {
            self.reading.is_partial = true;
            return Ok(None);
        };
        self.deeper(|reader| reader.run(&node, scope, input))
    }

    pub(super) fn run(&mut self, node: &Node, scope: &mut Scope, input: &Input) -> Output {
        self.spend(COST_OF_A_STEP + 64 * (scope.variables.len() + scope.functions.len()))?;
        match node {
            Node::Simple { assignments, words } => {
                return self.simple(assignments, words, scope, input);
            }
            Node::Apart(inner) => return self.run(inner, &mut scope.clone(), input),
            Node::Background(inner) => {
                self.reading.is_in_background = true;
                return self.run(inner, &mut scope.clone(), input);
            }
            Node::Redirected(inner, redirects) => {
                return self.redirected(inner, redirects, scope, input);
            }
            Node::Sequence(steps) => {
                let outputs = steps
                    .iter()
                    .map(|step| self.run(step, scope, input))
                    .collect::<Result<Vec<_>, _>>()?;
                return Ok(outputs
                    .iter()
                    .map(|output| output.as_ref().map(Word::text))
                    .collect::<Option<String>>()
                    .map(Word::new));
            }
            Node::Pipeline(stages) => {
                let mut flow = input.clone();
                for stage in stages {
                    flow = self
                        .run(stage, &mut scope.clone(), &flow)?
                        .map_or(Input::Unknown, Input::Text);
                }
                return Ok(flow.text().cloned());
            }
            Node::Perhaps(inner) => {
                let mut branch = scope.clone();
                self.run(inner, &mut branch, input)?;
                scope.merge(branch);
            }
            Node::For { variable, words, body } => {
                for value in self.all_fields(words, scope)?.into_iter().take(MAX_ROUNDS) {
                    scope.set(variable, vec![value], false);
                    self.run(body, scope, input)?;
                }
            }
            Node::Function { name, body } => {
                drop(scope.functions.insert(name.clone(), Rc::clone(body)))
            }
            Node::Expand(words) => drop(self.all_fields(words, scope)?),
        }
        Ok(None)
    }

    fn all_fields(&mut self, words: &[Template], scope: &Scope) -> Result<Vec<Word>, GaveUp> {
        Ok(words
            .iter()
            .map(|word| self.fields(word, scope))
            .collect::<Result<Vec<_>, _>>()?
            .concat())
    }

    fn redirected(
        &mut self,
        inner: &Node,
        redirects: &[Redirect],
        scope: &mut Scope,
        input: &Input,
    ) -> Output {
        let (mut input, mut files) = (input.clone(), Vec::new());
        for redirect in redirects {
            match redirect {
                Redirect::Text(text) => input = Input::Text(self.whole(text, scope)?),
                Redirect::Read(file) => input = Input::File(self.whole(file, scope)?),
                Redirect::Write { target, appends, takes_output } => {
                    let target = self.fields(target, scope)?.pop().unwrap_or_default();
                    files.push((
                        Redirection {
                            target,
                            folder: scope.folder.clone(),
                            appends: *appends,
                            text: None,
                        },
                        *takes_output,
                    ));
                }
            }
        }
        let mut output = self.run(inner, scope, &input)?;
        if let Some((file, _)) = files.iter_mut().rfind(|(_, takes_output)| *takes_output) {
            file.text = output.replace(Word::default());
        }
        self.reading.redirections.extend(files.into_iter().map(|(file, _)| file));
        Ok(output)
    }

    fn assign(
        &mut self,
        assignment: &Template,
        scope: &mut Scope,
        export: bool,
    ) -> Result<(), GaveUp> {
        let word = self.whole(assignment, scope)?;
        let Some((name, value)) = word.text().split_once('=') else {
            // `export NAME` changes only whether it is passed on.
            scope
                .variables
                .entry(word.text().to_owned())
                .and_modify(|variable| variable.is_exported |= export);
            return Ok(());
        };
        let mut values = match assignment.last() {
            Some(Part::Array(elements)) => self.all_fields(elements, scope)?,
            _ => vec![word.with_text(value)],
        };
        if let Some(name) = name.strip_suffix('+') {
            let before =
                scope.values(&format!("{name}[@]")).unwrap_or_else(|| vec![Word::unknown()]);
            self.spend(before.iter().map(Word::cost).sum())?;
            let is_array = matches!(assignment.last(), Some(Part::Array(_)));
            values = if is_array {
                [before, values].concat()
            } else {
                vec![Word::new(format!("{}{value}", Word::join(&before).text()))]
            };
        }
        match name.split_once('[') {
            Some((array, _)) => scope.set(array, vec![Word::unknown()], export),
            None => scope.set(name.trim_end_matches('+'), values, export),
        }
        Ok(())
    }

    fn simple(
        &mut self,
        assignments: &[Template],
        words: &[Template],
        scope: &mut Scope,
        input: &Input,
    ) -> Output {
        let literal = |word: &Template| {
            if let [Part::Text { text, .. }] = &word[..] { text.clone() } else { String::new() }
        };
        let first = words.first().map_or_default(literal);
        if matches!(first.as_str(), "export" | "declare" | "typeset" | "local" | "readonly") {
            let (options, names): (Vec<_>, Vec<_>) =
                words[1..].iter().partition(|word| literal(word).starts_with('-'));
            let export =
                first == "export" || options.iter().any(|option| literal(option).contains('x'));
            names.into_iter().try_for_each(|name| self.assign(name, scope, export))?;
            return Ok(Some(Word::default()));
        }
        let words = self.all_fields(words, scope)?;
        if words.is_empty() {
            assignments.iter().try_for_each(|assignment| self.assign(assignment, scope, false))?;
            return Ok(Some(Word::default()));
        }
        // Assignments before a command hold for it alone.
        let mut own = (!assignments.is_empty()).then(|| scope.clone());
        let scope = own.as_mut().unwrap_or(scope);
        assignments.iter().try_for_each(|assignment| self.assign(assignment, scope, true))?;
        match scope.functions.get(words[0].text()).cloned() {
            Some(body) => {
                let outer = scope.arguments.replace(words[1..].into());
                let output = self.deeper(|reader| reader.run(&body, scope, input));
                scope.arguments = outer;
                output
            }
            None => self.builtin_or_program(&words, scope, input),
        }
    }

    fn builtin_or_program(&mut self, words: &[Word], scope: &mut Scope, input: &Input) -> Output {
        let Some((first, arguments)) = words.split_first() else { return Ok(None) };
        let operands = || Syntax::leading("").split(arguments).operands;
        match first.text() {
            "cd" | "pushd" => {
                let target = operands().into_iter().next().or_else(|| scope.values("HOME")?.pop());
                scope.folder = target
                    .filter(|target| target.text() != "-" && !target.is_pattern)
                    .and_then(|target| target.path_from(scope.folder.as_deref()));
            }
            "wait" => self.reading.is_in_background = false,
            "popd" => scope.folder = None,
            "unset" => operands().iter().for_each(|name| {
                drop(scope.variables.insert(
                    name.text().to_owned(),
                    Variable { values: Rc::new([]), is_exported: false },
                ))
            }),
            "read" | "mapfile" | "readarray" | "getopts" | "let" => {
                for name in operands() {
                    scope.variables.remove(name.text());
                }
            }
            "set" if arguments.first().is_some_and(|first| first.text() == "--") => {
                scope.arguments = Some(arguments[1..].into())
            }
            "shift" => {
                scope.arguments = match &scope.arguments {
                    Some(all) if arguments.is_empty() => all.get(1..).map(Into::into),
                    _ => None,
                }
            }
            "eval" => return self.script(&Word::join(arguments).as_source(), scope, input),
            "trap" => drop(self.script(
                &operands().first().map_or_default(Word::as_source),
                &mut scope.clone(),
                &Input::Unknown,
            )?),
            "builtin" | "command" if !Syntax::leading("").split(arguments).has("-v -V") => {
                return self.deeper(|reader| reader.builtin_or_program(&operands(), scope, input));
            }
            _ => {
                let invocation = Invocation {
                    words: words.to_vec(),
                    folder: scope.folder.clone(),
                    environment: scope.environment(),
                    input: input.clone(),
                };
                return self.launch(invocation);
            }
        }
        Ok(Some(Word::default()))
    }

    fn launch(&mut self, invocation: Invocation) -> Output {
        let input = invocation.input.text();
        self.spend(
            invocation
                .words
                .iter()
                .chain(invocation.environment.values())
                .chain(input)
                .map(Word::cost)
                .sum(),
        )?;
        let mut output = None;
        for launch in launchers::unwrap(invocation) {
            output = match launch {
                Launch::Itself(invocation) => {
                    let output = output::of(&invocation);
                    self.reading.invocations.push(invocation);
                    output
                }
                Launch::Program(inner) => self.deeper(|reader| reader.launch(inner))?,
                Launch::Script { source, arguments, by } => {
                    let mut scope = Scope {
                        folder: by.folder,
                        arguments: Some(arguments.into()),
                        ..Scope::default()
                    };
                    by.environment
                        .into_iter()
                        .for_each(|(name, value)| scope.set(&name, vec![value], true));
                    self.script(&source.as_source(), &mut scope, &by.input)?
                }
            };
        }
        Ok(output)
    }
}
