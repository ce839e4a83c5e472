//! Writes GGUF headers, sound or not. It shares no code with the reader.

pub const U32: u32 = 4;
pub const STRING: u32 = 8;
pub const ARRAY: u32 = 9;
pub const F16_TENSOR: u32 = 1;
const ALIGNMENT: u64 = 32;

#[derive(Clone)]
pub struct TensorRecord {
    pub name: String,
    pub shape: Vec<u64>,
    pub type_id: u32,
    pub size: u64,
}

#[derive(Clone)]
pub struct Gguf {
    pub version: u32,
    /// Each key with its type and value, as bytes.
    pub keys: Vec<(String, Vec<u8>)>,
    pub tensors: Vec<TensorRecord>,
}

pub fn string(text: &str) -> Vec<u8> {
    [&(text.len() as u64).to_le_bytes(), text.as_bytes()].concat()
}

/// The first 24 bytes of a file.
pub fn preamble(version: u32, tensors: u64, keys: u64) -> Vec<u8> {
    [
        &b"GGUF"[..],
        &version.to_le_bytes(),
        &tensors.to_le_bytes(),
        &keys.to_le_bytes(),
    ]
    .concat()
}

impl Gguf {
    pub fn empty() -> Self {
        Self {
            version: 3,
            keys: Vec::new(),
            tensors: Vec::new(),
        }
    }

    /// A sound Llama of two layers, 256 wide, with four heads of which two are for K and V.
    pub fn tiny_llama() -> Self {
        let mut file = (Self::empty().text("general.architecture", "llama"))
            .int("llama.block_count", 2)
            .int("llama.context_length", 4096)
            .int("llama.embedding_length", 256)
            .int("llama.feed_forward_length", 512)
            .int("llama.attention.head_count", 4)
            .int("llama.attention.head_count_kv", 2)
            .f16("token_embd.weight", &[256, 1000])
            .f16("output_norm.weight", &[256]);
        let attention = [
            ("attn_q", 256, 256),
            ("attn_k", 256, 128),
            ("attn_v", 256, 128),
            ("attn_output", 256, 256),
        ];
        let feed_forward = [
            ("ffn_gate", 256, 512),
            ("ffn_up", 256, 512),
            ("ffn_down", 512, 256),
        ];
        let norms = [("attn_norm", 256, 1), ("ffn_norm", 256, 1)];
        for block in 0..2 {
            for (role, row, rows) in attention.iter().chain(&feed_forward).chain(&norms) {
                file = file.f16(&format!("blk.{block}.{role}.weight"), &[*row, *rows]);
            }
        }
        file
    }

    /// Sets a key, in place of any of that name.
    pub fn value(mut self, key: &str, kind: u32, bytes: &[u8]) -> Self {
        self.keys.retain(|(other, _)| other != key);
        self.keys
            .push((key.into(), [&kind.to_le_bytes(), bytes].concat()));
        self
    }

    pub fn int(self, key: &str, value: u32) -> Self {
        self.value(key, U32, &value.to_le_bytes())
    }

    pub fn text(self, key: &str, text: &str) -> Self {
        self.value(key, STRING, &string(text))
    }

    pub fn array(self, key: &str, kind: u32, count: u64, items: &[u8]) -> Self {
        self.value(
            key,
            ARRAY,
            &[&kind.to_le_bytes()[..], &count.to_le_bytes(), items].concat(),
        )
    }

    pub fn ints(self, key: &str, values: &[u32]) -> Self {
        let items: Vec<u8> = values
            .iter()
            .flat_map(|value| value.to_le_bytes())
            .collect();
        self.array(key, U32, values.len() as u64, &items)
    }

    /// A tokenizer of so many tokens, with their types.
    pub fn tokenizer(self, count: usize) -> Self {
        let tokens: Vec<u8> = (0..count)
            .flat_map(|token| string(&format!("token {token}")))
            .collect();
        let file = self.array("tokenizer.ggml.tokens", STRING, count as u64, &tokens);
        file.ints("tokenizer.ggml.token_type", &vec![1; count])
    }

    /// Adds a tensor, in place of any of that name.
    pub fn tensor(mut self, name: &str, shape: &[u64], type_id: u32, size: u64) -> Self {
        self.tensors.retain(|other| other.name != name);
        self.tensors.push(TensorRecord {
            name: name.into(),
            shape: shape.into(),
            type_id,
            size,
        });
        self
    }

    pub fn f16(self, name: &str, shape: &[u64]) -> Self {
        self.tensor(name, shape, F16_TENSOR, 2 * shape.iter().product::<u64>())
    }

    /// The header, without the padding after it.
    pub fn bytes(&self) -> Vec<u8> {
        let mut bytes = preamble(
            self.version,
            self.tensors.len() as u64,
            self.keys.len() as u64,
        );
        for (key, value) in &self.keys {
            bytes.extend(string(key));
            bytes.extend(value);
        }
        let mut offset = 0u64;
        for tensor in &self.tensors {
            bytes.extend(string(&tensor.name));
            bytes.extend((tensor.shape.len() as u32).to_le_bytes());
            bytes.extend(tensor.shape.iter().flat_map(|length| length.to_le_bytes()));
            bytes.extend(tensor.type_id.to_le_bytes());
            bytes.extend(offset.to_le_bytes());
            offset += tensor.size.next_multiple_of(ALIGNMENT);
        }
        bytes
    }

    pub fn file_length(&self) -> u64 {
        let sizes = self
            .tensors
            .iter()
            .map(|tensor| tensor.size)
            .chain([self.bytes().len() as u64]);
        sizes.map(|size| size.next_multiple_of(ALIGNMENT)).sum()
    }
}
