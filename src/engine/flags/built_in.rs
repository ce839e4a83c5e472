//! The flags that stand for several others, such as `--gpt-oss-20b-default` (the end of `common_params_parser_init`).

#[rustfmt::skip]
const PRESETS: &[(&str, &[&str])] = &[
    ("--embd-gemma-default", &[
        "--hf-repo", "ggml-org/embeddinggemma-300M-qat-q4_0-GGUF",
        "--hf-file", "embeddinggemma-300M-qat-Q4_0.gguf", "--port", "8011", "-ub", "2048", "-b", "2048",
        "-np", "32", "-c", "65536", "--embedding",
    ]),
    ("--fim-qwen-1.5b-default", &[
        "--hf-repo", "ggml-org/Qwen2.5-Coder-1.5B-Q8_0-GGUF", "--hf-file", "qwen2.5-coder-1.5b-q8_0.gguf",
        "--port", "8012", "-ub", "1024", "-b", "1024", "-c", "0", "--cache-reuse", "256",
    ]),
    ("--fim-qwen-3b-default", &[
        "--hf-repo", "ggml-org/Qwen2.5-Coder-3B-Q8_0-GGUF", "--hf-file", "qwen2.5-coder-3b-q8_0.gguf",
        "--port", "8012", "-ub", "1024", "-b", "1024", "-c", "0", "--cache-reuse", "256",
    ]),
    ("--fim-qwen-7b-default", &[
        "--hf-repo", "ggml-org/Qwen2.5-Coder-7B-Q8_0-GGUF", "--hf-file", "qwen2.5-coder-7b-q8_0.gguf",
        "--port", "8012", "-ub", "1024", "-b", "1024", "-c", "0", "--cache-reuse", "256",
    ]),
    ("--fim-qwen-7b-spec", &[
        "--hf-repo", "ggml-org/Qwen2.5-Coder-7B-Q8_0-GGUF", "--hf-file", "qwen2.5-coder-7b-q8_0.gguf",
        "--spec-draft-hf", "ggml-org/Qwen2.5-Coder-0.5B-Q8_0-GGUF",
        "--model-draft", "qwen2.5-coder-0.5b-q8_0.gguf", "--port", "8012", "-ub", "1024", "-b", "1024",
        "-c", "0", "--cache-reuse", "256",
    ]),
    ("--fim-qwen-14b-spec", &[
        "--hf-repo", "ggml-org/Qwen2.5-Coder-14B-Q8_0-GGUF", "--hf-file", "qwen2.5-coder-14b-q8_0.gguf",
        "--spec-draft-hf", "ggml-org/Qwen2.5-Coder-0.5B-Q8_0-GGUF",
        "--model-draft", "qwen2.5-coder-0.5b-q8_0.gguf", "--port", "8012", "-ub", "1024", "-b", "1024",
        "-c", "0", "--cache-reuse", "256",
    ]),
    ("--fim-qwen-30b-default", &[
        "--hf-repo", "ggml-org/Qwen3-Coder-30B-A3B-Instruct-Q8_0-GGUF",
        "--hf-file", "qwen3-coder-30b-a3b-instruct-q8_0.gguf", "--port", "8012", "-ub", "1024",
        "-b", "1024", "-c", "0", "--cache-reuse", "256",
    ]),
    ("--gpt-oss-20b-default", &[
        "--hf-repo", "ggml-org/gpt-oss-20b-GGUF", "--hf-file", "gpt-oss-20b-mxfp4.gguf", "--port", "8013",
        "-ub", "2048", "-b", "32768", "-np", "2", "-c", "262144", "--temp", "1.0", "--top-p", "1.0",
        "--top-k", "0", "--min-p", "0.01",
    ]),
    ("--gpt-oss-120b-default", &[
        "--hf-repo", "ggml-org/gpt-oss-120b-GGUF", "--port", "8013", "-ub", "2048", "-b", "32768",
        "-np", "2", "-c", "262144", "--temp", "1.0", "--top-p", "1.0", "--top-k", "0", "--min-p", "0.01",
    ]),
    ("--vision-gemma-4b-default", &[
        "--hf-repo", "ggml-org/gemma-3-4b-it-qat-GGUF", "--port", "8014", "-c", "0",
    ]),
    ("--vision-gemma-12b-default", &[
        "--hf-repo", "ggml-org/gemma-3-12b-it-qat-GGUF", "--port", "8014", "-c", "0",
    ]),
    ("--spec-default", &[
        "--spec-type", "ngram-mod", "--spec-ngram-mod-n-match", "24", "--spec-ngram-mod-n-min", "48",
        "--spec-ngram-mod-n-max", "64",
    ]),
];

/// The arguments that this flag is short for.
pub fn built_in_preset(name: &str) -> Option<&'static [&'static str]> {
    let (_, words) = PRESETS.iter().find(|(flag, _)| *flag == name)?;
    Some(words)
}
