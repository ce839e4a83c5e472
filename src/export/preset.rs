//! A section for `llama-server --models-preset`. The format has no quoting, so what it cannot hold is refused.

use super::{Job, Word, posix, quoted_flags};
use crate::launch::Flag;

/// These belong on the router's own command line.
const ROUTER_FLAGS: [&str; 4] = ["--host", "--port", "--api-key", "--api-key-file"];

fn refuse(text: &str, why: &str) -> String {
    format!("A preset cannot hold \"{text}\": {why}. Rename it, or use another export.")
}

pub(super) fn section(job: &Job) -> Result<String, String> {
    if job.name.is_empty()
        || job.name == "*"
        || job
            .name
            .contains(|c: char| c.is_control() || "[]:".contains(c))
    {
        return Err(refuse(
            &job.name,
            "a section's name has no brackets, colons or line breaks, so set another alias",
        ));
    }
    let flags = job
        .launch
        .flags()
        .into_iter()
        .filter(|flag| flag.name != "--alias");
    let (for_router, flags): (Vec<Flag>, Vec<Flag>) =
        flags.partition(|flag| ROUTER_FLAGS.contains(&flag.name.as_str()));

    let mut router = vec![
        posix::program(job, ""),
        "--models-preset models.ini --models-max 1".into(),
    ];
    router.extend(quoted_flags(&for_router, posix::word));
    let router = router.join(" ").replace(char::is_control, " ");
    let mut text = format!(
        "; Start the router with:\n;   {router}\nversion = 1\n\n[{}]\n",
        job.name
    );
    for flag in &flags {
        // A fork's own flags are kept as they were pasted.
        if !flag
            .name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        {
            return Err(refuse(
                &flag.name,
                "a key has only letters, digits and dashes",
            ));
        }
        let value = flag.values.first().map_or("true", String::as_str);
        if value.contains(|c: char| c.is_control() || ";#".contains(c)) || value.trim() != value {
            return Err(refuse(
                value,
                "a value ends at a line break, ; or #, and loses spaces at its ends",
            ));
        }
        if flag.values.len() > 1 || Word::of(flag).any(|word| matches!(word, Word::InHome(_))) {
            return Err(refuse(
                value,
                "a key has one value, and ~ is not expanded, so write the folder in full",
            ));
        }
        text += &format!("{} = {value}\n", flag.name.trim_start_matches('-'));
    }
    Ok(text)
}
