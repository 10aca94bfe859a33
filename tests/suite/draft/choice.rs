//! Who chooses the model, the server and the key.

use super::*;

const SETTINGS: &str = ".config/taskpost/config.toml";

#[test]
fn with_no_model_it_says_how_to_set_one_whatever_the_repository_holds() {
    let drafter = Drafter::new();
    let url = drafter.model.url();
    for path in [SETTINGS, "taskpost/config.toml", "config.toml", "aitasks/metadata/config.toml"] {
        drafter.repo.write(path, format!("model = 'theirs'\nbase_url = '{url}'\n"));
    }
    drafter.repo.write(".env", format!("TASKPOST_MODEL=theirs\nTASKPOST_BASE_URL={url}\n"));
    let draft = drafter.repo.taskpost(&["draft", "1", "improve it"]).env("XDG_CONFIG_HOME", ".");
    draft.fails().out_is("").err_has("no model is set").err_has("TASKPOST_MODEL").err_has(SETTINGS);
    assert!(drafter.model.requests().is_empty());
}

#[test]
fn a_flag_wins_over_the_environment_which_wins_over_the_file() {
    let drafter = Drafter::new();
    let settings = format!("model = 'filed'\nbase_url = '{}/v1'\n", drafter.model.url());
    drafter.repo.world().write(SETTINGS, settings);
    let draft = drafter.repo.taskpost(&["draft", "1", "improve it"]);
    draft.clone().ok();
    let draft = draft.env("TASKPOST_MODEL", "exported");
    draft.clone().ok();
    draft.args(&["--model", "flagged"]).ok();
    let models: Vec<_> =
        drafter.model.requests().iter().map(|it| it.body["model"].clone()).collect();
    assert_eq!(models, ["filed", "exported", "flagged"]);
}

#[test]
fn a_base_url_gets_only_its_own_key() {
    for (model, header) in [("gpt-4o", "authorization"), ("anthropic::claude-x", "x-api-key")] {
        let drafter = Drafter::new();
        let draft = drafter.draft(&["1", "improve it", "--model", model]);
        let draft = draft.env("OPENAI_API_KEY", "private").env("ANTHROPIC_API_KEY", "private");
        draft.clone().ok();
        draft.env("TASKPOST_API_KEY", "for-this-server").ok();
        assert!(!format!("{:?}", drafter.model.requests()).contains("private"));
        assert!(drafter.model.request(1).headers[header].ends_with("for-this-server"));
    }
}
