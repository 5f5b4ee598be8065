//! The commits of a branch, and which of them came after which.

use std::collections::BTreeMap;
use std::path::Path;

use crate::Result;
use crate::model::commit::Commit;
use crate::util::paths::RelPath;
use crate::util::text;

/// A commit's place in a [`Log`].
pub(crate) type Index = usize;

#[derive(Debug)]
pub(crate) struct Entry {
    pub(crate) commit: Commit,
    pub(crate) is_merge: bool,
    parents: Vec<Index>,
}

/// The commits that a head has and a base has not, newest first.
#[derive(Debug, Default)]
pub(crate) struct Log {
    pub(crate) entries: Vec<Entry>,
    /// The commits that changed each path. A merge changes those that differ from all its parents.
    touched: BTreeMap<RelPath, Vec<Index>>,
}

impl Log {
    /// It takes two git processes, however many commits and files there are.
    pub(crate) fn read(folder: &Path, base: &Commit, head: &Commit) -> Result<Self> {
        let range =
            ["rev-list", "--topo-order", "--parents", head.as_str(), "--not", base.as_str()];
        let listing = super::run(folder, &range)?;
        let lines: Vec<Vec<_>> = listing.lines().map(|line| line.split(' ').collect()).collect();
        let index: BTreeMap<_, _> = (0..).zip(&lines).map(|(at, line)| (line[0], at)).collect();
        let mut log = Self::default();
        for line in &lines {
            let parents = line[1..].iter().filter_map(|name| index.get(name).copied()).collect();
            let commit = Commit::parse(line[0]).ok_or_else(|| super::unexpected("rev-list"))?;
            log.entries.push(Entry { commit, is_merge: line.len() > 2, parents });
        }

        // Each commit's name is followed by `:<modes, objects and status>` and a path for each file.
        let arguments = ["diff-tree", "--stdin", "-r", "-z", "-c", "--raw", "--root", "--relative"];
        let input = text::join(lines.iter().map(|line| line[0]), "\n") + "\n";
        let changes = super::run_with_stdin(folder, &arguments, &input)?;
        let changes = text::decode(&changes);
        let (mut fields, mut current) = (changes.split_terminator('\0'), 0);
        while let Some(field) = fields.next() {
            if field.starts_with(':') {
                let path = fields.next().ok_or_else(|| super::unexpected("diff-tree"))?;
                log.touched.entry(RelPath::new(path)).or_default().push(current);
            } else if let Some(&at) = index.get(field) {
                current = at;
            }
        }
        Ok(log)
    }

    /// The commits that changed `path`, newest first.
    pub(crate) fn touching(&self, path: &RelPath) -> &[Index] {
        self.touched.get(path).map_or(&[], Vec::as_slice)
    }

    /// For each commit, whether it is `commit` or one of its ancestors.
    pub(crate) fn ancestors(&self, commit: Index) -> Vec<bool> {
        let mut is_ancestor = vec![false; self.entries.len()];
        is_ancestor[commit] = true;
        for (at, entry) in self.entries.iter().enumerate().skip(commit) {
            if is_ancestor[at] {
                entry.parents.iter().for_each(|&parent| is_ancestor[parent] = true);
            }
        }
        is_ancestor
    }
}
