//! The two routes, their tools, and the reply.

use serde_json::json;

use super::*;

const READERS: [&str; 2] = ["searchNotes", "readNote"];

#[test]
fn a_reply_renames_retypes_and_rewrites_the_task() {
    for api in [Api::OpenAiChat, Api::AnthropicMessages, Api::OpenAiResponses, Api::Gemini] {
        let drafter = Drafter::new().speaking(api);
        drafter.drafted("1", REPLY).out_is(REPLY).err_has("To undo: taskpost revert 1");
        assert_eq!(drafter.model.request(0).api, api);
        assert_eq!(
            drafter.repo.read("aitasks/t1_shopping_basket.md"),
            "---\npriority: medium\nstatus: Ready\nlabels: []\nissue_type: feature\n---\n\n\
             # Basket\n\nHold items.\n"
        );
        assert!(!drafter.repo.has(CART));
        drafter.assert_committed();
    }
}

#[test]
fn with_no_title_only_the_body_changes() {
    let drafter = Drafter::new();
    drafter.drafted("1", "Just this.");
    let expected = task_text("Add a cart").replace("# Add a cart\n\nSome work.", "Just this.");
    assert_eq!(drafter.repo.read(CART), expected);
}

#[test]
fn a_type_that_the_project_does_not_know_is_not_set() {
    let drafter = Drafter::new();
    drafter.drafted("1", "TITLE: epic-checkout\n---\nText.");
    assert!(!drafter.repo.read("aitasks/t1_checkout.md").contains("issue_type"));
}

#[test]
fn a_free_prompt_has_four_tools() {
    for api in APIS {
        let tax = "---\nlabels: [money]\n---\nRound each line to the cent.\n";
        let drafter =
            Drafter::at(shop().file("aitasks/t2_tax.md", tax).branch_layout()).speaking(api);
        drafter.model.script([
            Reply::text("Let me look.").and_call("searchNotes", json!({"query": "money"})),
            Reply::call("readNote", json!({"id": 2}))
                .and_call("loadSkill", json!({"name": "/generate-story"})),
            Reply::call("delegateToProgrammer", json!({"task": "design a cart table"})),
            Reply::text("CREATE TABLE cart"),
            Reply::text("The answer."),
        ]);
        let ran = drafter.draft(&["1", "add", "a", "schema"]).ok();
        ran.out_is("Let me look.\nThe answer.").err_has("searchNotes money").err_has("readNote 2");

        let [first, found, read, delegated, last] = &drafter.model.requests()[..] else { panic!() };
        assert_eq!(first.tools(), [READERS, ["loadSkill", "delegateToProgrammer"]].concat());
        assert!(first.has("add a schema") && !first.has("Given, When, Then"));
        assert!(found.has("t2: tax") && !found.has("Round each line"));
        assert!(read.has("Round each line") && read.has("Given, When, Then"));
        assert!(delegated.tools().is_empty() && delegated.has("design a cart table"));
        assert!(!delegated.has("Some work."));
        assert!(last.has("CREATE TABLE cart"));
        assert!(drafter.repo.read(CART).ends_with("---\n\nThe answer.\n"));
    }
}

#[test]
fn the_last_step_offers_no_tools_but_has_what_they_gave() {
    for api in APIS {
        for (prompt, steps) in [("improve it", 6), ("/generate-prd", 5)] {
            let drafter = Drafter::at(shop().task("2", "Tax").branch_layout()).speaking(api);
            drafter.model.otherwise(Reply::with(|request| match request.tools().is_empty() {
                true => Reply::text(REPLY),
                false => Reply::call("readNote", json!({"id": "t2"})),
            }));
            drafter.draft(&["1", prompt]).ok().out_is(REPLY);
            let requests = drafter.model.requests();
            assert_eq!(requests.len(), steps);
            assert_eq!(requests[steps - 1].count("# Tax"), steps - 1);
        }
    }
}

#[test]
fn a_command_has_its_own_prompt_and_two_tools() {
    for api in APIS {
        let drafter = Drafter::new().speaking(api);
        let delegate = Reply::call("delegateToProgrammer", json!({"task": "help"}));
        drafter.model.script([delegate, Reply::text(REPLY)]);
        drafter.draft(&["1", "/generate-qa-test for guests"]).ok();
        let [first, second] = &drafter.model.requests()[..] else { panic!() };
        assert_eq!(first.tools(), READERS);
        assert!(first.has("Write a test plan") && first.has("for guests") && first.has("TITLE:"));
        assert!(!first.has("loadSkill"));
        assert!(second.has("no such tool"));
    }
}

#[test]
fn a_tool_reads_nothing_outside_the_task_data() {
    let drafter = Drafter::new();
    let private = drafter.repo.world().write("private.md", "my diary");
    std::os::unix::fs::symlink(&private, drafter.repo.path("aitasks/t2_link.md")).unwrap();
    drafter.model.script([Reply::call("readNote", json!({"id": "../../home/private.md"}))
        .and_call("readNote", json!({"id": "2"}))
        .and_call("readNote", json!({}))
        .and_call("loadSkill", json!({"name": private}))]);
    drafter.draft(&["1", "look around"]).ok();
    assert_eq!(drafter.model.request(1).count("Error: "), 4);
    assert!(!drafter.model.saw("my diary"));
}

#[test]
fn a_project_adds_and_replaces_commands() {
    let repo = shop()
        .file("aitasks/metadata/prompts/haiku.md", "\u{feff}# Write a haiku\r\n\r\nThree lines.")
        .file("aitasks/metadata/prompts/generate-prd.md", "Our own PRD.\n");
    let drafter = Drafter::at(repo.branch_layout());
    drafter.draft(&["1", "/haiku"]).ok();
    drafter.draft(&["1", "/generate-prd"]).ok();
    assert!(drafter.model.request(0).has("# Write a haiku\n\nThree lines."));
    assert!(drafter.model.request(1).has("Our own PRD.") && !drafter.model.saw("Non-goals"));

    let ran = drafter.draft(&["1", "/generate-poem"]).fails().err_has("no command /generate-poem");
    let kinds = ["prd", "epic", "story", "decision", "feedback", "dev-task", "qa-test"];
    let ran = kinds.iter().fold(ran, |ran, kind| ran.err_has(&format!("/generate-{kind} ")));
    ran.err_has("Write a haiku");

    let private = drafter.repo.world().write("private.md", "my diary");
    std::os::unix::fs::symlink(private, drafter.repo.path("aitasks/metadata/prompts/x.md"))
        .unwrap();
    drafter.draft(&["1", "/x"]).fails().err_has("x.md is not a plain file");
    assert_eq!(drafter.model.requests().len(), 2);
}

#[test]
fn the_result_is_the_same_wherever_the_stream_splits() {
    let reply = "TITLE: bug-größe\r\n---\r\nÉté 🛒\r\n";
    let delta = json!({"choices": [{"delta": {"content": reply}, "finish_reason": "stop"}]});
    let wire = format!("data: {delta}\n\ndata: [DONE]\n\n");
    let by_letter = || reply.chars().fold(Reply::empty(), Reply::and_text);
    for (api, played) in [
        (Api::OpenAiChat, Reply::text(reply)),
        (Api::OpenAiChat, Reply::raw(wire.as_bytes().chunks(1))),
        (Api::OpenAiChat, by_letter()),
        (Api::AnthropicMessages, by_letter()),
    ] {
        let drafter = Drafter::new().speaking(api);
        drafter.model.script([played]);
        drafter.draft(&["1", "improve it"]).ok().out_is("TITLE: bug-größe\n---\nÉté 🛒");
        assert!(
            drafter.repo.read("aitasks/t1_größe.md").ends_with("issue_type: bug\n---\n\nÉté 🛒\n")
        );
    }
}

#[test]
fn a_dry_run_only_prints() {
    let drafter = Drafter::new();
    drafter.repo.write(CART, "An edit.\n");
    let head = drafter.head();
    drafter.model.otherwise(Reply::text(REPLY));
    drafter.draft(&["1", "improve it", "--dry-run"]).ok().out_is(REPLY);
    let preview = drafter.draft(&["1", "improve it", "--dry-run", "--json"]).ok().json();
    assert_eq!(preview["title"], "shopping basket");
    assert_eq!(preview["body"], "# Basket\n\nHold items.");
    assert_eq!((drafter.head(), &*drafter.repo.read(CART)), (head, "An edit.\n"));
}
