//! The command lines that move content, in git and in jj.

use fastrand::Rng;

use crate::support::World;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Vcs {
    Git,
    /// In a repository that it shares with git.
    Jj,
}

pub const GIT_COMMIT: &str = "git add -A && git commit -q --allow-empty -m Work";

impl Vcs {
    pub fn set_up(self, world: &World) {
        world.sh("git clone -q --bare . ../origin.git && git clone -q ../origin.git ../teammate
            git remote add origin ../origin.git && git fetch -q && git branch -qu origin/main");
        if self == Self::Jj {
            let config = "[user]\nname = 'Test'\nemail = 'test@example.com'\n\
                [revset-aliases]\n'immutable_heads()' = 'none()'\n";
            world.write(world.home.join(".config/jj/config.toml"), config);
            world.stub("jj", &format!(r#"exec '{}' "$@""#, std::env::var("JJ_BIN").unwrap()));
            world.sh("jj git init --colocate");
        }
    }

    /// One after which the work tree still has all that it had. `-X` is for plans and reviews, which
    /// can conflict once a rebase has copied their commits.
    pub fn keeping(self, random: &mut Rng) -> String {
        let lines: &[&str] = match self {
            Self::Git => &[
                "COMMIT",
                "COMMIT && git commit -q --amend --allow-empty -m Again",
                "COMMIT && git reset -q --soft HEAD~1",
                "COMMIT && git pull -q --rebase -X theirs && git push -q",
                "COMMIT && git pull -q --no-rebase --no-edit",
                "git pull -q --rebase -X theirs --autostash",
                "git fetch -q && git rebase -q -X theirs --autostash origin/main",
                "test -z \"$(git status -s)\" || { git stash -qu && git stash pop -q; }",
            ],
            Self::Jj => &[
                "jj status",
                "jj commit -m Work",
                "jj describe -m Work && jj new",
                "jj commit -m Work && jj squash -u --from @-",
                "jj git fetch && jj rebase -d main@origin",
                "jj commit -m Work && jj git fetch && jj rebase -d main@origin",
            ],
        };
        random.choice(lines).unwrap().replace("COMMIT", GIT_COMMIT)
    }

    /// One that takes the uncommitted work away, and one that brings it back later.
    pub fn parking(self, random: &mut Rng, name: &str) -> (String, String) {
        let branch = "git switch -qc NAME && COMMIT && git switch -q main";
        let aside = "jj describe -m Aside && jj bookmark create NAME -r @ && jj new @-";
        let lines: &[(&str, &str)] = match self {
            Self::Git => &[
                ("git stash -qu", "COMMIT && git stash pop -q"),
                (branch, "COMMIT && git merge -q --no-edit -X ours NAME"),
                (branch, "COMMIT && git cherry-pick --no-commit NAME"),
                (branch, "COMMIT && git cherry-pick --keep-redundant-commits NAME"),
            ],
            Self::Jj => &[(aside, "jj squash -u --from NAME"), (aside, "jj rebase -r NAME -B @")],
        };
        let fill = |line: &str| line.replace("COMMIT", GIT_COMMIT).replace("NAME", name);
        let (away, back) = random.choice(lines).unwrap();
        (fill(away), fill(back))
    }
}
