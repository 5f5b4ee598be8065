//! Decides whose work one changed file is, from who was running and what git did meanwhile.

use super::timeline::Suspect;
use crate::model::file_change::Evidence;
use crate::model::tool::Effect;

/// What git says about a file that has changed since the last snapshot.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct GitFacts {
    /// It now differs from `HEAD`.
    pub(super) is_dirty: bool,
    /// It differs between the old `HEAD` and the new.
    pub(super) has_moved: bool,
    /// It went into a commit that was made here.
    pub(super) was_committed: bool,
    pub(super) stashes_differ: bool,
    /// A pull, a switch or the like moved `HEAD`, and no command line showed it.
    pub(super) has_unseen_pull: bool,
    /// `HEAD` moved in a way that neither the reflog nor a command line explains.
    pub(super) has_unknown_moves: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Author {
    Agent(Evidence),
    /// Git, run by this agent. What it changes keeps its owner, and what it brings is nobody's.
    OwnGit,
    /// Git, run by somebody else.
    OtherGit,
    /// Another one.
    Conversation,
    User,
}

pub(super) fn decide(suspect: Suspect, git: GitFacts) -> Author {
    // Content that is in a commit which was not made here is never new work.
    let came_from_git = !git.is_dirty && !git.was_committed;
    let is_brought = came_from_git && git.has_moved;
    match suspect {
        Suspect::Edit => Author::Agent(Evidence::Named),
        Suspect::Command(Effect::Git | Effect::Nothing) => Author::OwnGit,
        Suspect::Command(_) if is_brought && git.has_unknown_moves => {
            Author::Agent(Evidence::Unclear)
        }
        Suspect::Command(_) | Suspect::Unclear if is_brought => Author::OwnGit,
        // A dirty file is as in `HEAD` again.
        Suspect::Command(effect)
            if came_from_git && (git.stashes_differ || effect.includes_git()) =>
        {
            Author::OwnGit
        }
        Suspect::Command(effect)
            if effect.includes_git() || (git.has_moved && git.has_unseen_pull) =>
        {
            Author::Agent(Evidence::Unclear)
        }
        Suspect::Command(_) => Author::Agent(Evidence::Timing),
        Suspect::Unclear => Author::Agent(Evidence::Unclear),
        Suspect::AnothersGit => Author::OtherGit,
        Suspect::Conversation(_) | Suspect::User if is_brought => Author::OtherGit,
        Suspect::Conversation(_) => Author::Conversation,
        Suspect::User => Author::User,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_owns_what_git_did_not_bring() {
        let (script, mixed) =
            (Suspect::Command(Effect::Script), Suspect::Command(Effect::GitAndScript));
        let dirty = GitFacts { is_dirty: true, ..GitFacts::default() };
        let pulled = GitFacts { has_moved: true, has_unseen_pull: true, ..GitFacts::default() };
        let committed = GitFacts { has_moved: true, was_committed: true, ..GitFacts::default() };
        let (its_own, unclear) =
            (Author::Agent(Evidence::Timing), Author::Agent(Evidence::Unclear));
        for (suspect, facts, expected) in [
            (script, dirty, its_own),
            (script, committed, its_own),
            (script, GitFacts::default(), its_own),
            (script, GitFacts { stashes_differ: true, ..GitFacts::default() }, Author::OwnGit),
            (script, pulled, Author::OwnGit),
            (script, GitFacts { is_dirty: true, ..pulled }, unclear),
            (script, GitFacts { was_committed: true, ..pulled }, unclear),
            (script, GitFacts { has_unknown_moves: true, ..pulled }, unclear),
            (mixed, pulled, Author::OwnGit),
            (mixed, dirty, unclear),
            (Suspect::Command(Effect::Git), dirty, Author::OwnGit),
            (Suspect::User, committed, Author::User),
            (Suspect::User, pulled, Author::OtherGit),
        ] {
            assert_eq!(decide(suspect, facts), expected, "{suspect:?} {facts:?}");
        }
    }
}
