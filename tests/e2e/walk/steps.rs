//! What the two conversations, the user and the teammate do.

use std::path::PathBuf;

use fastrand::Rng;

use super::oracle::{self, Ending, Oracle, Tally, Write};
use super::vcs::{GIT_COMMIT, Vcs};
use crate::support::{Agent, REVIEW, SPEC, World};

const FILES: usize = 4;
/// Each write takes a slot of its own, apart from the others, so that git never meets a conflict.
const SLOTS: usize = 200;

struct Conversation {
    agent: Agent,
    oracle: Oracle,
    is_in_turn: bool,
    /// The change that it has planned.
    change: Option<String>,
    has_planned_in_turn: bool,
    /// The name of the worktree that it has made and works in.
    worktree: Option<String>,
}

impl Conversation {
    /// The agent, in the folder where it works.
    fn at_work(&self) -> Agent {
        self.agent.in_folder(self.folder().to_str().unwrap())
    }

    fn folder(&self) -> PathBuf {
        let world = &self.agent.world;
        self.worktree.as_ref().map_or(world.root.clone(), |name| world.base.join(name))
    }

    fn change_on_disk(&self) -> Option<&str> {
        let is_there = |name: &&str| self.folder().join(artifact(name, "plan.md")).exists();
        self.change.as_deref().filter(is_there)
    }
}

fn artifact(change: &str, name: &str) -> String {
    format!(".paqad/changes/{change}/{name}")
}

/// What a walk prints if it fails.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Steps,
    DebugLog,
}

pub struct Walk {
    world: World,
    vcs: Vcs,
    random: Rng,
    conversations: [Conversation; 2],
    /// The lines that bring parked work back, the latest last.
    parked: Vec<String>,
    /// Gives each write, change and branch its number.
    count: usize,
    slots_used: usize,
    deletions: usize,
    story: Vec<String>,
}

impl Drop for Walk {
    fn drop(&mut self) {
        if std::thread::panicking() {
            println!("{}", self.story.join("\n"));
        }
    }
}

impl Walk {
    pub fn new(vcs: Vcs, seed: u64, detail: Detail) -> Self {
        let mut world = World::onboarded();
        if detail == Detail::DebugLog {
            world = world.with("PAQAD_LOG", world.base.join("debug.log"));
        }
        let slots: Vec<_> = (0..SLOTS).map(|slot| format!("slot {slot}\nafter {slot}\n")).collect();
        for number in 0..FILES {
            world.write(format!("src/file{number}.rs"), slots.concat());
            world.write(format!("src/spare{number}.rs"), format!("spare {number}\n"));
        }
        world.set_check(oracle::CHECK);
        vcs.set_up(&world);
        let conversations = [("a", "codex-cli"), ("b", "claude-code")].map(|(name, host)| {
            let agent = Agent::new(&world, name).on(host);
            agent.start("startup");
            Conversation {
                agent,
                oracle: Oracle::default(),
                is_in_turn: false,
                change: None,
                has_planned_in_turn: false,
                worktree: None,
            }
        });
        Self {
            world,
            vcs,
            random: Rng::with_seed(seed),
            conversations,
            parked: Vec::new(),
            count: 0,
            slots_used: 0,
            deletions: 0,
            story: vec![format!("seed {seed}")],
        }
    }

    pub fn take(mut self, turns: usize, tally: &mut Tally) {
        let goal = tally.turns + turns;
        while tally.turns < goal {
            self.step(tally);
        }
    }

    fn step(&mut self, tally: &mut Tally) {
        let who = self.random.usize(..2);
        match self.random.u32(..100) {
            0..6 => self.user_writes(),
            6..9 => self.move_content(None),
            9..11 => self.teammate_pushes(),
            _ if !self.conversations[who].is_in_turn => self.prompt(who),
            11..25 => self.edit(who),
            25..39 => self.script(who),
            39..42 => self.command(who, "ls src && git status -s"),
            42..45 => self.command(who, "make test 2> /dev/null || true"),
            45..57 => self.move_content(Some(who)),
            57..60 => self.enter_or_leave_worktree(who),
            60..64 => self.interrupt(who),
            _ => self.end_turn(who, tally),
        }
    }

    fn tell(&mut self, who: Option<usize>, what: impl std::fmt::Display) {
        if self.world.exists("../debug.log") {
            self.story.push(self.world.sh("cat ../debug.log && rm ../debug.log"));
        }
        self.story.push(format!("{}: {what}", who.map_or("user", |who| ["a", "b"][who])));
    }

    fn name(&mut self, kind: &str) -> String {
        self.count += 1;
        format!("{kind}{}", self.count)
    }

    /// A write in `tree`, and the file's text after it. Most mend the check if it is broken.
    fn invent_write(&mut self, tree: &World) -> (Write, Option<String>) {
        let id = self.name("");
        let line = match oracle::breakage(&tree.root) {
            Some(number) => format!("mends {number} {id}"),
            None if self.random.u32(..6) == 0 => format!("breaks {id}"),
            None => format!("adds {id}"),
        };
        let kind = self.random.u32(..10);
        if kind == 0 && self.deletions < FILES {
            self.deletions += 1;
            return (
                Write { path: format!("src/spare{}.rs", self.deletions - 1), line: None },
                None,
            );
        }
        let (path, text) = if kind < 3 || self.slots_used == SLOTS {
            (format!("src/new{id}.rs"), format!("{line}\n"))
        } else {
            let path = format!("src/file{}.rs", self.random.usize(..FILES));
            let slot = format!("slot {}\n", self.slots_used);
            self.slots_used += 1;
            let text = tree.read(&path).replace(&slot, &format!("{slot}{line}\n"));
            (path, text)
        };
        (Write { path, line: Some(line) }, Some(text))
    }

    /// The same as a command line.
    fn invent_script(&mut self, tree: &World) -> (Write, String) {
        let (write, text) = self.invent_write(tree);
        let Some(text) = text else { return (write.clone(), format!("rm {}", write.path)) };
        self.world.write("../content", text);
        let line = format!("cat ../content > {}", write.path);
        (write, line)
    }

    fn user_writes(&mut self) {
        let (write, line) = self.invent_script(&self.world.clone());
        self.tell(None, format_args!("{write:?}"));
        self.world.sh(&line);
        for conversation in &mut self.conversations {
            conversation.oracle.disturbed(&write.path);
        }
    }

    fn teammate_pushes(&mut self) {
        let teammate = self.world.at("../teammate");
        teammate.git(&["pull", "--quiet"]);
        let (write, line) = self.invent_script(&teammate);
        self.story.push(format!("teammate: {write:?}"));
        teammate.sh(&format!("{line} && {GIT_COMMIT} && git push -q"));
    }

    fn prompt(&mut self, who: usize) {
        self.tell(Some(who), "prompt");
        let conversation = &mut self.conversations[who];
        conversation.at_work().prompt("Go on.").allowed();
        conversation.oracle.seen();
        (conversation.is_in_turn, conversation.has_planned_in_turn) = (true, false);
    }

    fn plan(&mut self, who: usize) {
        let conversation = &self.conversations[who];
        let current = conversation.change_on_disk().map(str::to_owned);
        if current.is_some() && conversation.has_planned_in_turn {
            return;
        }
        let (change, step) = (current.unwrap_or_else(|| self.name("change")), self.name("step"));
        self.tell(Some(who), format_args!("plans {change}"));
        let conversation = &mut self.conversations[who];
        for (name, text) in [("plan.md", &*format!("# Plan\n- Do {step}.\n")), ("spec.md", SPEC.1)]
        {
            conversation.at_work().edit(&[(&artifact(&change, name), text)]).allowed();
        }
        (conversation.change, conversation.has_planned_in_turn) = (Some(change), true);
    }

    fn note_work(&mut self, who: usize, write: Write, is_by_script: bool) {
        self.tell(
            Some(who),
            format_args!("{} {write:?}", if is_by_script { "script" } else { "edit" }),
        );
        if self.conversations.iter().all(|each| each.worktree.is_none()) {
            self.conversations[1 - who].oracle.overwritten(&write);
        }
        let conversation = &mut self.conversations[who];
        let change = conversation.change.clone().filter(|_| conversation.has_planned_in_turn);
        conversation.oracle.wrote(write, change, is_by_script);
    }

    fn edit(&mut self, who: usize) {
        self.plan(who);
        let agent = self.conversations[who].at_work();
        let (write, text) = self.invent_write(&agent.folder());
        match text {
            Some(text) => agent.edit(&[(&write.path, &text)]).allowed().len(),
            None => agent.shell(&format!("rm {}", write.path)).allowed().len(),
        };
        self.note_work(who, write, false);
    }

    fn script(&mut self, who: usize) {
        if self.random.u32(..8) > 0 {
            self.plan(who);
        }
        let agent = self.conversations[who].at_work();
        let (write, line) = self.invent_script(&agent.folder());
        agent.script(&line);
        self.note_work(who, write, true);
    }

    fn command(&mut self, who: usize, line: &str) {
        self.tell(Some(who), line);
        self.conversations[who].at_work().shell(line).allowed();
    }

    /// A conversation, or else the user, runs git or jj.
    fn move_content(&mut self, who: Option<usize>) {
        let is_in_worktree = who.is_some_and(|who| self.conversations[who].worktree.is_some());
        let line = match self.random.u32(..8) {
            _ if is_in_worktree => GIT_COMMIT.to_owned(),
            0..3 if !self.parked.is_empty() => self.parked.pop().unwrap(),
            0 if !self.world.git(&["status", "--short"]).is_empty() => {
                let name = self.name("aside");
                let (away, back) = self.vcs.parking(&mut self.random, &name);
                self.parked.push(back);
                for conversation in &mut self.conversations {
                    conversation.oracle.has_seen_parking = true;
                }
                // Two versions of one review would conflict when the parked one comes back.
                for conversation in
                    self.conversations.iter_mut().filter(|each| each.worktree.is_none())
                {
                    conversation.change = None;
                }
                away
            }
            _ => self.vcs.keeping(&mut self.random),
        };
        if let Some(who) = who {
            self.conversations[who].oracle.seen();
            self.command(who, &line);
        } else {
            self.tell(None, &line);
            self.world.sh(&line);
        }
        for conversation in &mut self.conversations {
            conversation.oracle.moved();
        }
    }

    fn enter_or_leave_worktree(&mut self, who: usize) {
        if self.vcs == Vcs::Jj {
            return;
        }
        let Some(name) = self.conversations[who].worktree.clone() else {
            let name = self.name("tree");
            self.command(who, &format!("git worktree add -q ../{name} -b {name}"));
            let conversation = &mut self.conversations[who];
            (conversation.worktree, conversation.change) = (Some(name), None);
            return;
        };
        self.command(who, GIT_COMMIT);
        let conversation = &mut self.conversations[who];
        (conversation.worktree, conversation.has_planned_in_turn) = (None, false);
        conversation.oracle.seen();
        let merge = format!("{GIT_COMMIT} && git merge -q --no-edit -X theirs {name}");
        self.command(who, &format!("{merge} && git worktree remove ../{name}"));
    }

    /// The user presses Escape, between two calls or during a command. No hook hears of that.
    fn interrupt(&mut self, who: usize) {
        if self.random.bool() {
            let agent = self.conversations[who].at_work();
            agent.hook("pre-tool-use", agent.running("sh long.sh")).allowed();
            self.tell(Some(who), "starts a command");
            if self.random.bool() {
                let (write, line) = self.invent_script(&agent.folder());
                agent.folder().sh(&line);
                self.note_work(who, write, true);
            }
            self.conversations[who].oracle.interrupted_in_a_command();
        }
        self.tell(Some(who), "is interrupted");
        self.conversations[who].is_in_turn = false;
    }

    fn review(&mut self, who: usize) {
        let Some(change) = self.conversations[who].change_on_disk().map(str::to_owned) else {
            return;
        };
        self.tell(Some(who), format_args!("reviews {change}"));
        let text = format!("I read {}.\n\n{}", self.name("diff"), REVIEW.1);
        let conversation = &mut self.conversations[who];
        conversation.at_work().edit(&[(&artifact(&change, "review.md"), &text)]).allowed();
        let folder = conversation.folder();
        conversation.oracle.reviewed(&folder);
    }

    fn end_turn(&mut self, who: usize, tally: &mut Tally) {
        if self.conversations[who].has_planned_in_turn && self.random.u32(..8) > 0 {
            self.review(who);
            if self.random.u32(..4) == 0 {
                self.move_content(Some(who));
            }
        }
        let agent = self.conversations[who].at_work();
        let first = agent.stop();
        let block = first.reason().map(str::to_owned);
        let last = if block.is_some() { agent.stop_again() } else { first };
        let ending = Ending { block, notice: last.notice().to_owned() };
        self.tell(
            Some(who),
            format_args!(
                "stops{}: {}",
                if ending.block.is_some() { ", blocked" } else { "" },
                ending.notice
            ),
        );

        let conversation = &mut self.conversations[who];
        let trees = [conversation.folder(), self.world.root.clone()];
        let change = conversation.change_on_disk().map(str::to_owned);
        if let Err(wrong) = conversation.oracle.judge(&ending, &trees, change.as_deref()) {
            panic!("{wrong}");
        }
        conversation.is_in_turn = false;
        if ending.notice.starts_with("Paqad: Checks pass, not proven") {
            conversation.change = None;
            tally.passes += 1;
        }
        tally.turns += 1;
        tally.blocks += usize::from(ending.block.is_some());
        tally.silences += usize::from(ending.notice.is_empty());
    }
}
