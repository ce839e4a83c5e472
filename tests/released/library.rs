//! A program against every name that `lib.rs` documents.

use headroom::{
    Bytes, CacheType, CardError, Engine, GgufError, Header, HeaderReader, Machine, Model,
    ModelError, Plan, Refusal, Tokens, Verdict, Wishes, check, merge_shards, plan,
};

fn bytes(name: &str) -> Vec<u8> {
    std::fs::read(crate::in_repository("tests/oracle/models").join(name)).unwrap()
}

fn is_error<E: std::error::Error + Clone + PartialEq + Send + Sync + 'static>(error: E) -> bool {
    !error.to_string().is_empty()
}

#[test]
fn headers_are_read_whole_in_chunks_and_in_shards() {
    let file = bytes("Qwen3-8B-Q5_K_M.gguf");
    let mut reader = HeaderReader::new(None);
    let in_chunks = file
        .chunks(1000)
        .find_map(|chunk| reader.feed(chunk).unwrap());
    assert_eq!(in_chunks, Some(Header::parse(&file).unwrap()));
    assert_eq!(HeaderReader::new(Some(0)).cut_short(), GgufError::Empty);
    assert!(matches!(
        Header::parse(&file[..100]),
        Err(GgufError::CutShort(Bytes(100)))
    ));

    let names = [1, 2].map(|part| format!("GLM-4.5-Air-Q4_K_M-0000{part}-of-00002.gguf"));
    let parts: Vec<Header> = names
        .iter()
        .map(|name| Header::parse(&bytes(name)).unwrap())
        .collect();
    assert_eq!(
        Model::new(&names[0], parts[0].clone()),
        Err(ModelError::Shard)
    );
    assert!(is_error(
        merge_shards(&names[0], parts[..1].to_vec()).unwrap_err()
    ));
    assert!(Model::new(&names[0], merge_shards(&names[0], parts).unwrap()).is_ok());
}

#[test]
fn a_model_is_planned_and_checked() {
    let model = Model::new(
        "m.gguf",
        Header::parse(&bytes("Qwen3-8B-Q5_K_M.gguf")).unwrap(),
    )
    .unwrap();
    let machine: Machine = Machine::new(Bytes::mib(32_768))
        .with_card("RTX 4090")
        .unwrap();
    let mut wishes = Wishes::default();
    wishes.engine = Engine::B9222;
    wishes.context = Tokens(8192);
    wishes.cache_type_k = Some(CacheType::Q4_0);
    wishes.cache_type_v = Some(CacheType::Q4_0);
    let planned: Plan = plan(&model, &machine, &wishes).unwrap();
    let argv: Vec<String> = planned.argv();
    assert!(planned.verdict.fits() && planned.warnings().all(|text: &str| !text.is_empty()));
    assert!(
        argv.join(" ").contains("-m m.gguf -c 8192")
            && argv.join(" ").contains("-ctk q4_0 -ctv q4_0")
    );

    let small = Machine::default().with_vram(Bytes::mib(2048));
    assert_eq!(
        check(&model, &small, Engine::B9222, &argv).unwrap().verdict,
        Verdict::OverVram
    );
    let refusal: Refusal =
        check(&model, &small, Engine::Current, &["--no-such-flag".into()]).unwrap_err();
    let unknown_card: CardError = small.with_card("no such card").unwrap_err();
    assert!(is_error(refusal) && is_error(unknown_card) && is_error(ModelError::Projector));
}

#[test]
fn units_and_names_are_read_and_printed() {
    assert_eq!("24GiB".parse::<Bytes>().unwrap(), Bytes::mib(24_576));
    assert_eq!(
        (Bytes::mib(3) + Bytes::mib(1) * 2)
            .saturating_sub(Bytes::ZERO)
            .whole_mib(),
        5
    );
    assert!(Bytes(0).is_zero() && Bytes::mib(700).to_string() == "700 MiB");
    assert!("32k".parse::<Tokens>().unwrap() == Tokens(32_768) && Tokens::MAX > Tokens(10_000_000));
    for (engine, name) in [
        (Engine::Current, "current"),
        (Engine::B9222, "b9222"),
        (Engine::Buun, "buun"),
        (Engine::Turboquant, "turboquant"),
    ] {
        assert_eq!(
            (name.parse::<Engine>().unwrap(), engine.to_string()),
            (engine, name.into())
        );
    }
    for name in "f32 f16 bf16 q8_0 f8_e4m3 q5_1 q5_0 q4_1 q4_0 iq4_nl turbo4 turbo3 turbo3_tcq turbo2 turbo2_tcq".split(' ') {
        assert_eq!(name.parse::<CacheType>().unwrap().to_string(), name);
    }
    let verdicts = [
        Verdict::Fits,
        Verdict::Tight,
        Verdict::FromDisk,
        Verdict::Unknown,
        Verdict::OverRam,
        Verdict::OverVram,
    ];
    assert_eq!(
        verdicts.map(Verdict::key),
        [
            "fits",
            "tight",
            "from-disk",
            "unknown",
            "over-ram",
            "over-vram"
        ]
    );
    assert_eq!(
        verdicts.map(Verdict::fits),
        [true, true, false, false, false, false]
    );
}
