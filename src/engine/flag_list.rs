//! Every flag in `llama-server --help`. An entry is its spellings, joined by `|`, and a `=` for each value.

pub const EVERY_BUILD: &str = "\
    --help|-h|--usage --version --cache-list|-cl --completion-bash --threads|-t= --threads-batch|-tb= --cpu-mask|-C= \
    --cpu-range|-Cr= --cpu-strict= --prio= --poll= --cpu-mask-batch|-Cb= --cpu-range-batch|-Crb= --cpu-strict-batch= \
    --prio-batch= --poll-batch= --ctx-size|-c= --predict|-n|--n-predict= --batch-size|-b= --ubatch-size|-ub= --keep= \
    --swa-full --flash-attn|-fa= --perf --no-perf --escape|-e --no-escape --rope-scaling= --rope-scale= \
    --rope-freq-base= --rope-freq-scale= --yarn-orig-ctx= --yarn-ext-factor= --yarn-attn-factor= --yarn-beta-slow= \
    --yarn-beta-fast= --kv-offload|-kvo --no-kv-offload|-nkvo --repack --no-repack|-nr --no-host \
    --cache-type-k|-ctk= --cache-type-v|-ctv= --numa= --device|-dev= --list-devices --override-tensor|-ot= \
    --cpu-moe|-cmoe --n-cpu-moe|-ncmoe= --n-gpu-layers|-ngl|--gpu-layers= --split-mode|-sm= --tensor-split|-ts= \
    --main-gpu|-mg= --fit|-fit= --fit-target|-fitt= --fit-ctx|-fitc= --check-tensors --override-kv= --op-offload \
    --no-op-offload --lora= --lora-scaled= --control-vector= --control-vector-scaled= --control-vector-layer-range== \
    --model|-m= --model-url|-mu= --docker-repo|-dr= --hf-repo|-hf|-hfr= --hf-file|-hff= --hf-token|-hft= \
    --log-disable --log-file= --log-colors= --verbose|-v|--log-verbose --offline --verbosity|-lv|--log-verbosity= \
    --log-prefix --no-log-prefix --log-timestamps --no-log-timestamps \
    --cache-type-k-draft|--spec-draft-type-k|-ctkd= --cache-type-v-draft|--spec-draft-type-v|-ctvd= --samplers= \
    --seed|-s= --sampler-seq|--sampling-seq= --ignore-eos --temp|--temperature= --top-k= --top-p= --min-p= \
    --top-nsigma|--top-n-sigma= --xtc-probability= --xtc-threshold= --typical|--typical-p= --repeat-last-n= \
    --repeat-penalty= --presence-penalty= --frequency-penalty= --dry-multiplier= --dry-base= --dry-allowed-length= \
    --dry-penalty-last-n= --dry-sequence-breaker= --adaptive-target= --adaptive-decay= --dynatemp-range= \
    --dynatemp-exp= --mirostat= --mirostat-lr= --mirostat-ent= --logit-bias|-l= --grammar= --grammar-file= \
    --json-schema|-j= --json-schema-file|-jf= --backend-sampling|-bs --spec-draft-hf|-hfd|-hfrd|--hf-repo-draft= \
    --spec-draft-threads|-td|--threads-draft= --spec-draft-threads-batch|-tbd|--threads-batch-draft= \
    --spec-draft-cpu-mask|-Cd|--cpu-mask-draft= --spec-draft-cpu-range|-Crd|--cpu-range-draft= \
    --spec-draft-cpu-strict|--cpu-strict-draft= --spec-draft-prio|--prio-draft= --spec-draft-poll|--poll-draft= \
    --spec-draft-cpu-mask-batch|-Cbd|--cpu-mask-batch-draft= --spec-draft-cpu-strict-batch|--cpu-strict-batch-draft= \
    --spec-draft-prio-batch|--prio-batch-draft= --spec-draft-poll-batch|--poll-batch-draft= \
    --spec-draft-override-tensor|-otd|--override-tensor-draft= --spec-draft-cpu-moe|-cmoed|--cpu-moe-draft \
    --spec-draft-n-cpu-moe|--spec-draft-ncmoe|-ncmoed|--n-cpu-moe-draft= --spec-draft-n-max= --spec-draft-n-min= \
    --spec-draft-p-split|--draft-p-split= --spec-draft-p-min|--draft-p-min= \
    --spec-draft-device|-devd|--device-draft= --n-gpu-layers-draft|--spec-draft-ngl|-ngld|--gpu-layers-draft= \
    --model-draft|--spec-draft-model|-md= --spec-type= --spec-ngram-mod-n-min= --spec-ngram-mod-n-max= \
    --spec-ngram-mod-n-match= --spec-ngram-simple-size-n= --spec-ngram-simple-size-m= --spec-ngram-simple-min-hits= \
    --spec-ngram-map-k-size-n= --spec-ngram-map-k-size-m= --spec-ngram-map-k-min-hits= --spec-ngram-map-k4v-size-n= \
    --spec-ngram-map-k4v-size-m= --spec-ngram-map-k4v-min-hits= --lookup-cache-static|-lcs= \
    --lookup-cache-dynamic|-lcd= --ctx-checkpoints|-ctxcp|--swa-checkpoints= --cache-ram|-cram= --kv-unified|-kvu \
    --no-kv-unified|-no-kvu --cache-idle-slots --no-cache-idle-slots --context-shift --no-context-shift \
    --reverse-prompt|-r= --special|-sp --warmup --no-warmup --spm-infill --pooling= --parallel|-np= \
    --cont-batching|-cb --no-cont-batching|-nocb --mmproj|-mm= --mmproj-url|-mmu= --mmproj-auto \
    --no-mmproj|--no-mmproj-auto --mmproj-offload --no-mmproj-offload --image-min-tokens= --image-max-tokens= \
    --alias|-a= --tags= --embd-normalize= --host= --port= --reuse-port --path= --api-prefix= \
    --ui-config|--webui-config= --ui-config-file|--webui-config-file= --ui-mcp-proxy|--webui-mcp-proxy \
    --no-ui-mcp-proxy|--no-webui-mcp-proxy --tools= --ui|--webui --no-ui|--no-webui --embedding|--embeddings \
    --rerank|--reranking --api-key= --api-key-file= --ssl-key-file= --ssl-cert-file= --chat-template-kwargs= \
    --timeout|-to= --threads-http= --cache-prompt --no-cache-prompt --cache-reuse= --metrics --props --slots \
    --no-slots --slot-save-path= --media-path= --models-dir= --models-preset= --models-max= --models-autoload \
    --no-models-autoload --jinja --no-jinja --reasoning-format= --reasoning|-rea= --reasoning-budget= \
    --reasoning-budget-message= --chat-template= --chat-template-file= --skip-chat-parsing --no-skip-chat-parsing \
    --prefill-assistant --no-prefill-assistant --slot-prompt-similarity|-sps= --lora-init-without-apply \
    --sleep-idle-seconds= --embd-gemma-default --fim-qwen-1.5b-default --fim-qwen-3b-default --fim-qwen-7b-default \
    --fim-qwen-7b-spec --fim-qwen-14b-spec --fim-qwen-30b-default --gpt-oss-20b-default --gpt-oss-120b-default \
    --vision-gemma-4b-default --vision-gemma-12b-default --spec-default";

pub const CURRENT_ONLY: &str = "\
    --rpc= --load-mode|-lm= --lazy-mode|-lzm= --moe-cache-mib= --moe-cache-cpu-share= --n-cpu-ffn|-ncffn= \
    --ple|--shard= --log-jsonl --no-log-jsonl --spec-draft-n-ubatch= --spec-synth-len= --spec-synth-rates= \
    --spec-draft-backend-sampling --no-spec-draft-backend-sampling --spec-draft-sampling= --kv-unified-per-slot= \
    --checkpoint-min-step|-cms= --mmproj-device|-mmdev= --mtmd-batch-max-tokens= --video-fps= \
    --video-timestamp-interval= --video-ffmpeg-dir= --cors-origins= --cors-methods= --cors-headers= \
    --cors-credentials --no-cors-credentials --ui-mcp-proxy-allow-private-urls --tools-runtime= \
    --allow-unauthenticated-tools --mcp-servers-config= --mcp-servers-json= --agent|-ag --no-agent|-no-ag --connect \
    --connect-code= --sse-ping-interval= --media-allow-private-urls --models-memory-margin= --reasoning-effort= \
    --reasoning-preserve --no-reasoning-preserve --log-prompts-dir= --tts-lang= --tts-voice=";

pub const MAY_2026_ONLY: &str = "\
    --license --defrag-thold|-dt= --mlock --mmap --no-mmap --direct-io|-dio --no-direct-io|-ndio \
    --hf-repo-v|-hfv|-hfrv= --hf-file-v|-hffv= --checkpoint-every-n-tokens|-cpent= --model-vocoder|-mv= \
    --tts-use-guide-tokens";
