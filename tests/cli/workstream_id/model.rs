//! Plays random git operations, and compares each session's resume point with that of a model.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::json;

use super::resume_points::{
    clone_origin, create_origin, list_ref_storage_options, list_resume_points, run_script,
};
use crate::support::fuzz::get_seed_range;
use crate::support::{TestEnvironment, TextAssertions};

const STEP_COUNT: usize = 40;
/// Few, so that names are reused often.
const BRANCH_NAMES: [&str; 3] = ["hotfix", "feat/x", "spike"];
const MAIN_BRANCH: &str = "main";

/// An index into `Model::resume_points`.
type Workstream = usize;

#[derive(Clone, Debug, PartialEq)]
enum Head {
    Branch(&'static str),
    Detached { workstream: Workstream },
}

#[derive(Clone, Copy, Debug)]
struct Branch {
    workstream: Workstream,
    /// Whether it has commits that `main` lacks.
    has_own_commits: bool,
}

#[derive(Debug)]
struct Worktree {
    checkout: TestEnvironment,
    head: Head,
}

#[derive(Debug)]
struct Model {
    rng: Rng,
    clone_options: &'static str,
    /// The main worktree is first, and is never detached.
    worktrees: Vec<Worktree>,
    branches: BTreeMap<&'static str, Branch>,
    remote_branches: BTreeMap<&'static str, Branch>,
    resume_points: Vec<Option<String>>,
    /// What has happened so far. Its length gives unique names.
    steps: Vec<String>,
}

impl Model {
    fn new(seed: u64) -> Self {
        let home = TestEnvironment::new();
        create_origin(&home);
        let all_options = list_ref_storage_options(&home);
        let clone_options = all_options[seed as usize % all_options.len()];
        let checkout = clone_origin(&home, &home, "api", clone_options);
        checkout.adopt_repo();
        Self {
            rng: Rng::with_seed(seed),
            clone_options,
            worktrees: vec![Worktree { checkout, head: Head::Branch(MAIN_BRANCH) }],
            branches: BTreeMap::from([(MAIN_BRANCH, Branch { workstream: 0, has_own_commits: false })]),
            remote_branches: BTreeMap::new(),
            resume_points: vec![None],
            steps: vec![format!("seed {seed}, clone options `{clone_options}`")],
        }
    }

    fn play_step(&mut self) {
        let index = self.rng.usize(..self.worktrees.len());
        let name = self.rng.choice(BRANCH_NAMES).unwrap();
        match self.rng.u8(..20) {
            0..5 => self.run_session(index),
            5..8 => self.create_branch(index, name),
            8..10 => self.commit(index),
            10..12 => self.switch_branch(index, name),
            12..14 => self.delete_branch(name),
            14 => self.rename_branch(index, name),
            15 => self.merge_branch(name),
            16 => self.rebase_branch(index),
            17 => self.add_worktree(),
            18 => self.remove_worktree(index),
            _ => self.replace_clone(),
        }
    }

    fn run(&mut self, index: usize, script: &str) {
        self.steps.push(format!("worktree {index}: {script}"));
        run_script(&self.worktrees[index].checkout, script);
    }

    fn add_workstream(&mut self) -> Workstream {
        self.resume_points.push(None);
        self.resume_points.len() - 1
    }

    fn find_worktree(&self, name: &'static str) -> Option<usize> {
        self.worktrees.iter().position(|worktree| worktree.head == Head::Branch(name))
    }

    /// Starts a session, checks its resume point, and replaces that with a new handoff.
    fn run_session(&mut self, index: usize) {
        self.steps.push(format!("worktree {index}: session"));
        let Worktree { checkout, head } = &self.worktrees[index];
        let workstream = match head {
            Head::Branch(name) => self.branches[name].workstream,
            Head::Detached { workstream } => *workstream,
        };
        let session = checkout.with_interactive_session("s1");
        let context = session.get_session_context();
        let expected_bodies = Vec::from_iter(self.resume_points[workstream].clone());
        assert_eq!(list_resume_points(&session), expected_bodies, "{}", self.steps.join("\n"));
        for body in expected_bodies {
            context.assert_contains(&body);
        }
        let body = format!("handoff of step {}.", self.steps.len());
        session.emit_event("handoff", &body);
        session.run_hook("sessionend", json!({}));
        self.resume_points[workstream] = Some(body);
    }

    /// With a name that is in use, resets that branch as `git checkout -B` does.
    fn create_branch(&mut self, index: usize, name: &'static str) {
        let is_indistinguishable = self.branches.get(name).is_some_and(|branch| !branch.has_own_commits);
        if is_indistinguishable || self.find_worktree(name).is_some_and(|other_index| other_index != index) {
            return;
        }
        let workstream = match self.worktrees[index].head {
            Head::Detached { .. } if self.branches.contains_key(name) => return,
            Head::Detached { workstream } => workstream,
            Head::Branch(_) => self.add_workstream(),
        };
        let was_detached = matches!(self.worktrees[index].head, Head::Detached { .. });
        self.run(index, &format!("git checkout -qB {name} main"));
        self.branches.insert(name, Branch { workstream, has_own_commits: false });
        self.worktrees[index].head = Head::Branch(name);
        if was_detached {
            self.run_session(index);
        }
    }

    /// Commits in a session, as an agent does.
    fn commit(&mut self, index: usize) {
        self.run(index, &format!("commit file{}", self.steps.len()));
        if let Head::Branch(name) = self.worktrees[index].head {
            self.branches.get_mut(name).unwrap().has_own_commits = name != MAIN_BRANCH;
        }
        self.run_session(index);
    }

    /// Checks out the remote branch if there is no local one, and `main` if there is neither.
    fn switch_branch(&mut self, index: usize, mut name: &'static str) {
        if !self.branches.contains_key(name) && !self.remote_branches.contains_key(name) {
            name = MAIN_BRANCH;
        }
        if self.find_worktree(name).is_some() {
            return;
        }
        if !self.branches.contains_key(name) {
            self.branches.insert(name, self.remote_branches[name]);
        }
        self.run(index, &format!("git switch -q {name}"));
        self.worktrees[index].head = Head::Branch(name);
    }

    /// Pushes some branches first, which can then be checked out again.
    fn delete_branch(&mut self, name: &'static str) {
        if let Some(index) = self.find_worktree(name) {
            if self.find_worktree(MAIN_BRANCH).is_some() {
                return;
            }
            self.run(index, "git switch -q main");
            self.worktrees[index].head = Head::Branch(MAIN_BRANCH);
        }
        if !self.branches.contains_key(name) {
            return;
        }
        if self.rng.bool() {
            self.push_branch(name);
        }
        self.run(0, &format!("git branch -qD {name}"));
        self.branches.remove(name);
    }

    fn push_branch(&mut self, name: &'static str) {
        let branch = self.branches[name];
        if branch.has_own_commits {
            self.run(0, &format!("git push -qf origin {name}"));
            self.remote_branches.insert(name, branch);
        }
    }

    /// Deletes the remote branch, if it is the one of `workstream`.
    fn delete_remote_branch(&mut self, name: &'static str, workstream: Workstream) {
        if self.remote_branches.get(name).is_some_and(|branch| branch.workstream == workstream) {
            self.run(0, &format!("git push -q origin :{name}"));
            self.remote_branches.remove(name);
        }
    }

    fn rename_branch(&mut self, index: usize, new_name: &'static str) {
        let Head::Branch(old_name) = self.worktrees[index].head else {
            return;
        };
        if old_name == MAIN_BRANCH || self.branches.contains_key(new_name) {
            return;
        }
        // Only a branch that director has seen can be followed through a rename.
        self.run_session(index);
        let branch = self.branches.remove(old_name).unwrap();
        self.delete_remote_branch(old_name, branch.workstream);
        self.run(index, &format!("git branch -m {new_name}"));
        self.branches.insert(new_name, branch);
        self.worktrees[index].head = Head::Branch(new_name);
        self.run_session(index);
    }

    fn merge_branch(&mut self, name: &'static str) {
        let Some(index) = self.find_worktree(MAIN_BRANCH) else {
            return;
        };
        let Some(&branch) = self.branches.get(name).filter(|branch| branch.has_own_commits) else {
            return;
        };
        let scripts = [
            format!("git merge -q --no-edit {name}"),
            format!("git merge -q --no-edit --no-ff {name}"),
            format!("git merge -q --squash {name}; git commit -qm squash --allow-empty"),
        ];
        let script = self.rng.choice(scripts).unwrap();
        self.run(index, &script);
        self.delete_remote_branch(name, branch.workstream);
        self.branches.insert(name, Branch { has_own_commits: false, ..branch });
        self.delete_branch(name);
    }

    fn rebase_branch(&mut self, index: usize) {
        if let Head::Branch(name) = self.worktrees[index].head
            && self.branches[name].has_own_commits
        {
            self.run(index, "git rebase -qf main; git gc -q");
        }
    }

    fn add_worktree(&mut self) {
        let directory = format!("task{}", self.worktrees.len());
        let main_checkout = &self.worktrees[0].checkout;
        let checkout = main_checkout.with_directory(main_checkout.get_home_path(&directory));
        if checkout.working_directory.exists() {
            return;
        }
        self.run(0, &format!("git worktree add -q --detach ../{directory} main"));
        let head = Head::Detached { workstream: self.add_workstream() };
        self.worktrees.push(Worktree { checkout, head });
        self.run_session(self.worktrees.len() - 1);
    }

    fn remove_worktree(&mut self, index: usize) {
        if index > 0 {
            let Worktree { checkout, .. } = self.worktrees.remove(index);
            self.run(0, &format!("git worktree remove '{}'", checkout.working_directory.display()));
        }
    }

    /// Pushes the unmerged branches, deletes the repo, and clones it into another directory.
    fn replace_clone(&mut self) {
        while self.worktrees.len() > 1 {
            self.remove_worktree(1);
        }
        for name in Vec::from_iter(self.branches.keys().copied()) {
            self.push_branch(name);
        }
        self.run(0, "git push -q origin main; rm -rf \"$PWD\"");
        let old_checkout = &self.worktrees[0].checkout;
        let directory = format!("clone{}", self.steps.len());
        let checkout = clone_origin(old_checkout, old_checkout, &directory, self.clone_options);
        self.worktrees = vec![Worktree { checkout, head: Head::Branch(MAIN_BRANCH) }];
        self.branches.retain(|name, _| *name == MAIN_BRANCH);
    }
}

#[test]
fn sessions_get_resume_point_of_model_after_random_git_operations() {
    for seed in get_seed_range(3) {
        let mut model = Model::new(seed);
        for _ in 0..STEP_COUNT {
            model.play_step();
        }
        for index in 0..model.worktrees.len() {
            model.run_session(index);
        }
    }
}
