//! The gates before an edit. They see facts and give a ruling; they read and write nothing.

use crate::change::decision::Decision;
use crate::model::artifact::Artifact;
use crate::model::tool::Gate;
use crate::project::protection::Breach;
use crate::project::rules::{Finding, Rule};
use crate::project::settings::{Mode, Modes};
use crate::util::paths::RelPath;

/// What is known about an edit in a project.
#[derive(Debug)]
pub(crate) struct Facts<'a> {
    pub(crate) modes: Modes,
    /// The protected files that it would change.
    pub(crate) breaches: Vec<(String, Breach)>,
    /// Whether it changes anything in the project that could matter.
    pub(crate) is_change: bool,
    /// Also true when that is not known, since a refusal could not be remembered either.
    pub(crate) has_framework: bool,
    pub(crate) pending: Vec<Decision>,
    /// The edit's paths that are feature work.
    pub(crate) features: Vec<&'a RelPath>,
    /// What the change would still lack after the edit.
    pub(crate) missing: Vec<Artifact>,
    /// Rules for those paths that the agent has not been given.
    pub(crate) unread: Vec<&'a Rule>,
    pub(crate) findings: Vec<Finding>,
}

/// The gates that object. The edit goes ahead if none refuses.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Ruling {
    /// All of them, so that one refusal can carry all that the agent needs next.
    pub(crate) refusals: Vec<Gate>,
    pub(crate) warnings: Vec<Gate>,
}

pub(crate) fn judge(facts: &Facts<'_>) -> Ruling {
    // Nothing that the later gates ask for would get this edit through.
    if !facts.breaches.is_empty() {
        return Ruling { refusals: vec![Gate::Protection], warnings: Vec::new() };
    }
    // While a decision is pending the later gates keep quiet: its answer may change the work.
    let feature_work = facts.pending.is_empty() && !facts.features.is_empty();
    let gates = [
        (Gate::Entry, Mode::Strict, facts.is_change && !facts.has_framework),
        (Gate::Decision, Mode::Strict, facts.is_change && !facts.pending.is_empty()),
        (Gate::Stage, facts.modes.stages, feature_work && !facts.missing.is_empty()),
        (Gate::RuleDelivery, Mode::Strict, feature_work && !facts.unread.is_empty()),
        (Gate::RuleCompliance, facts.modes.rules, feature_work && !facts.findings.is_empty()),
    ];
    let objecting = |wanted| {
        gates
            .iter()
            .filter(|&&(_, mode, objects)| objects && mode == wanted)
            .map(|&(gate, ..)| gate)
            .collect()
    };
    Ruling { refusals: objecting(Mode::Strict), warnings: objecting(Mode::Warn) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gates_answer_in_order_and_by_mode() {
        let path = RelPath::new("src/a.rs");
        let mut facts = Facts {
            modes: Modes { stages: Mode::Strict, rules: Mode::Warn, codex: Mode::Off },
            breaches: Vec::new(),
            is_change: true,
            has_framework: false,
            pending: Vec::new(),
            features: vec![&path],
            missing: vec![Artifact::Spec],
            unread: Vec::new(),
            findings: vec![Finding { file: String::new(), line: None, message: String::new() }],
        };
        assert_eq!(
            judge(&facts),
            Ruling {
                refusals: vec![Gate::Entry, Gate::Stage],
                warnings: vec![Gate::RuleCompliance]
            }
        );

        facts.has_framework = true;
        facts.modes = Modes::OFF;
        assert_eq!(judge(&facts), Ruling::default());

        facts.features.clear();
        facts.pending.push(Decision::default());
        assert_eq!(judge(&facts).refusals, [Gate::Decision]);

        facts.breaches.push((String::new(), Breach::Changes));
        assert_eq!(judge(&facts).refusals, [Gate::Protection]);
    }
}
