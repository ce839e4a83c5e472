//! The flags that stand for several others, such as `--gpt-oss-20b-default` (the end of `common_params_parser_init`).

use super::Flag;

#[rustfmt::skip]
const PRESETS: &[(Flag, &[&str])] = &[
    (Flag::EmbdGemmaDefault, &[
        "--hf-repo", "ggml-org/embeddinggemma-300M-qat-q4_0-GGUF",
        "--hf-file", "embeddinggemma-300M-qat-Q4_0.gguf", "--port", "8011", "-ub", "2048", "-b", "2048",
        "-np", "32", "-c", "65536", "--embedding",
    ]),
    (Flag::FimQwen15bDefault, &[
        "--hf-repo", "ggml-org/Qwen2.5-Coder-1.5B-Q8_0-GGUF", "--hf-file", "qwen2.5-coder-1.5b-q8_0.gguf",
        "--port", "8012", "-ub", "1024", "-b", "1024", "-c", "0", "--cache-reuse", "256",
    ]),
    (Flag::FimQwen3bDefault, &[
        "--hf-repo", "ggml-org/Qwen2.5-Coder-3B-Q8_0-GGUF", "--hf-file", "qwen2.5-coder-3b-q8_0.gguf",
        "--port", "8012", "-ub", "1024", "-b", "1024", "-c", "0", "--cache-reuse", "256",
    ]),
    (Flag::FimQwen7bDefault, &[
        "--hf-repo", "ggml-org/Qwen2.5-Coder-7B-Q8_0-GGUF", "--hf-file", "qwen2.5-coder-7b-q8_0.gguf",
        "--port", "8012", "-ub", "1024", "-b", "1024", "-c", "0", "--cache-reuse", "256",
    ]),
    (Flag::FimQwen7bSpec, &[
        "--hf-repo", "ggml-org/Qwen2.5-Coder-7B-Q8_0-GGUF", "--hf-file", "qwen2.5-coder-7b-q8_0.gguf",
        "--spec-draft-hf", "ggml-org/Qwen2.5-Coder-0.5B-Q8_0-GGUF",
        "--model-draft", "qwen2.5-coder-0.5b-q8_0.gguf", "--port", "8012", "-ub", "1024", "-b", "1024",
        "-c", "0", "--cache-reuse", "256",
    ]),
    (Flag::FimQwen14bSpec, &[
        "--hf-repo", "ggml-org/Qwen2.5-Coder-14B-Q8_0-GGUF", "--hf-file", "qwen2.5-coder-14b-q8_0.gguf",
        "--spec-draft-hf", "ggml-org/Qwen2.5-Coder-0.5B-Q8_0-GGUF",
        "--model-draft", "qwen2.5-coder-0.5b-q8_0.gguf", "--port", "8012", "-ub", "1024", "-b", "1024",
        "-c", "0", "--cache-reuse", "256",
    ]),
    (Flag::FimQwen30bDefault, &[
        "--hf-repo", "ggml-org/Qwen3-Coder-30B-A3B-Instruct-Q8_0-GGUF",
        "--hf-file", "qwen3-coder-30b-a3b-instruct-q8_0.gguf", "--port", "8012", "-ub", "1024",
        "-b", "1024", "-c", "0", "--cache-reuse", "256",
    ]),
    (Flag::GptOss20bDefault, &[
        "--hf-repo", "ggml-org/gpt-oss-20b-GGUF", "--hf-file", "gpt-oss-20b-mxfp4.gguf", "--port", "8013",
        "-ub", "2048", "-b", "32768", "-np", "2", "-c", "262144", "--temp", "1.0", "--top-p", "1.0",
        "--top-k", "0", "--min-p", "0.01",
    ]),
    (Flag::GptOss120bDefault, &[
        "--hf-repo", "ggml-org/gpt-oss-120b-GGUF", "--port", "8013", "-ub", "2048", "-b", "32768",
        "-np", "2", "-c", "262144", "--temp", "1.0", "--top-p", "1.0", "--top-k", "0", "--min-p", "0.01",
    ]),
    (Flag::VisionGemma4bDefault, &[
        "--hf-repo", "ggml-org/gemma-3-4b-it-qat-GGUF", "--port", "8014", "-c", "0",
    ]),
    (Flag::VisionGemma12bDefault, &[
        "--hf-repo", "ggml-org/gemma-3-12b-it-qat-GGUF", "--port", "8014", "-c", "0",
    ]),
    (Flag::SpecDefault, &[
        "--spec-type", "ngram-mod", "--spec-ngram-mod-n-match", "24", "--spec-ngram-mod-n-min", "48",
        "--spec-ngram-mod-n-max", "64",
    ]),
];

impl Flag {
    /// The arguments that this flag is short for.
    pub fn built_in_preset(self) -> Option<&'static [&'static str]> {
        let (_, words) = PRESETS.iter().find(|(flag, _)| *flag == self)?;
        Some(words)
    }
}
