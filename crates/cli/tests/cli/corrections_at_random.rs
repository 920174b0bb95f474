//! Seeded runs of random actions, against a simple model of what holds.

use crate::postgres::{Team, machine};
use crate::world::World;

const STEPS: usize = 22;
const SUBJECTS: [&str; 8] = [
    "wombat relay",
    "badger quota",
    "heron batch",
    "otter pool",
    "lynx window",
    "gecko shard",
    "bison limit",
    "finch depth",
];

#[derive(Debug, Clone, Copy, PartialEq)]
enum Standing {
    Holds,
    Retracted,
    Erased,
}

struct Claim {
    subject: &'static str,
    /// No other claim has it.
    number: usize,
    id: String,
    standing: Standing,
}

impl Claim {
    fn sentence(&self) -> String {
        format!("The {} is {}.", self.subject, self.number)
    }
}

struct Run<'a> {
    world: &'a World,
    teammate: Option<&'a World>,
    claims: Vec<Claim>,
    /// What each action changed, with the standing before it. `None` is an erasure.
    actions: Vec<Option<Vec<(usize, Standing)>>>,
    other_text: Vec<String>,
}

impl Run<'_> {
    fn add(&mut self, subject: &'static str, store: impl FnOnce(&str) -> String) -> usize {
        let mut claim =
            Claim { subject, number: 73_500 + 11 * self.claims.len(), id: String::new(), standing: Standing::Holds };
        claim.id = store(&claim.sentence());
        self.teammate.inspect(|_| drop(self.world.text(&["team", "share", &claim.id])));
        self.claims.push(claim);
        self.claims.len() - 1
    }

    fn erase(&mut self, at: usize) {
        self.claims[at].standing = Standing::Erased;
        self.actions.iter_mut().flatten().for_each(|changes| changes.retain(|(other, _)| *other != at));
        self.actions.retain(|action| action.as_ref().is_none_or(|changes| !changes.is_empty()));
        self.actions.push(None);
    }

    fn step(&mut self, step: usize, random: &mut fastrand::Rng) {
        let (task, outcome) =
            (format!("Design the zeppelin{step} export."), format!("Its hangar{step} job runs nightly."));
        let (world, chat) = (self.world, self.world.chat(&step.to_string()));
        let holding = (0..self.claims.len()).filter(|at| self.claims[*at].standing == Standing::Holds);
        let unused = SUBJECTS.into_iter().find(|subject| self.claims.iter().all(|claim| claim.subject != *subject));
        match (random.u8(..9), random.choice(holding.collect::<Vec<_>>()), unused) {
            (0 | 1, _, Some(subject)) | (_, None, Some(subject)) => {
                let at = self.add(subject, |sentence| {
                    chat.turn(&format!("{task} Remember that {}", sentence.to_lowercase()), &outcome);
                    world.field(&["list", "--kind", "fact"], "id").remove(0)
                });
                self.actions.push(Some(vec![(at, Standing::Retracted)]));
                self.other_text.extend([task, outcome]);
            }
            (2 | 3, Some(at), _) => {
                chat.turn(&task, &format!("{} {outcome}", self.claims[at].sentence()));
                self.other_text.extend([task, outcome]);
            }
            (4, Some(at), _) => {
                let id = self.claims[at].id.clone();
                self.add(self.claims[at].subject, |sentence| {
                    world.text(&["edit", &id, sentence]);
                    id.clone()
                });
                self.erase(at);
            }
            (5, Some(at), _) => {
                world.text(&["archive", &self.claims[at].id]);
                self.claims[at].standing = Standing::Retracted;
                self.actions.push(Some(vec![(at, Standing::Holds)]));
            }
            (6, Some(at), _) => {
                let id = self.claims[at].id.clone();
                let new = self.add(self.claims[at].subject, |sentence| world.remember(&[sentence, "--replaces", &id]));
                self.claims[at].standing = Standing::Retracted;
                self.actions.push(Some(vec![(at, Standing::Holds), (new, Standing::Retracted)]));
            }
            (7, Some(at), _) => {
                world.text(&["forget", &self.claims[at].id]);
                self.erase(at);
            }
            _ => {
                let action = self.actions.pop();
                assert_eq!(world.run(&["undo"]).status.success(), !matches!(action, Some(None)));
                action.into_iter().flatten().flatten().for_each(|(at, before)| self.claims[at].standing = before);
            }
        }
        if let Some(teammate) = self.teammate.filter(|_| random.bool()) {
            [world, teammate].into_iter().for_each(|member| drop(member.text(&["team", "sync"])));
            self.check(teammate);
        }
        self.check(world);
        let kept = world.contents(&["list", "--kind", "exchange"]).concat();
        assert!(self.other_text.iter().all(|text| kept.contains(text)), "{kept}");
    }

    fn check(&self, world: &World) {
        let (active, brief) = (world.contents(&["list", "--kind", "fact"]), world.text(&["brief"]));
        for claim in &self.claims {
            let number = claim.number.to_string();
            assert_eq!(active.iter().any(|note| note.contains(&number)), claim.standing == Standing::Holds, "{number}");
            if claim.standing == Standing::Erased {
                assert!(!world.data_holds(&number), "{number}");
            } else if claim.standing == Standing::Retracted {
                let told =
                    [brief.clone(), world.text(&["recall", claim.subject]), world.text(&["search", claim.subject])]
                        .concat();
                assert!(
                    told.lines().all(|line| !line.contains(&number) || line.contains("outdated")),
                    "{number}: {told}"
                );
            }
        }
    }
}

fn run(seed: u64, world: &World, teammate: Option<&World>) {
    println!("seed {seed}");
    let mut run = Run { world, teammate, claims: Vec::new(), actions: Vec::new(), other_text: Vec::new() };
    let mut random = fastrand::Rng::with_seed(seed);
    (0..STEPS).for_each(|step| run.step(step, &mut random));
}

#[test]
fn no_retracted_claim_is_told_no_erased_one_stays_and_nothing_else_is_lost() {
    (0..4).for_each(|seed| run(seed, &World::without_model(), None));
}

#[test]
#[ignore = "needs PostgreSQL with pgvector"]
fn the_same_holds_for_a_teammate_after_each_sync() {
    for seed in 4..6 {
        let team = Team::start();
        let [author, teammate] = [("lead", "admin"), ("reader", "reader")]
            .map(|(name, level)| machine(World::without_model(), &team.server, &team.add(name, Some(level))));
        run(seed, &author, Some(&teammate));
    }
}
