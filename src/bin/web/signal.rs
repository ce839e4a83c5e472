//! Leptos's signals with their values kept outside, so that one copy of their code serves every type.
//! The values live as long as the page.

use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use leptos::prelude::{ArcMemo, ArcTrigger, Effect, Notify, Track, WithUntracked};

enum Source {
    Set(ArcTrigger),
    /// It counts the changes of the value.
    Derived(ArcMemo<u32>),
}

pub struct Signal<T: 'static> {
    value: &'static RwLock<T>,
    source: &'static Source,
}

impl<T> Clone for Signal<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Signal<T> {}

impl Source {
    fn derived(refresh: Box<dyn Fn() -> bool + Send + Sync>) -> &'static Self {
        Box::leak(Box::new(Self::Derived(ArcMemo::new(move |changes| {
            changes.unwrap_or(&0) + u32::from(refresh())
        }))))
    }

    fn bring_up_to_date(&self) {
        if let Self::Derived(memo) = self {
            memo.with_untracked(|_| ());
        }
    }

    fn track(&self) {
        match self {
            Self::Set(trigger) => trigger.track(),
            Self::Derived(memo) => memo.track(),
        }
    }

    fn notify(&self) {
        if let Self::Set(trigger) = self {
            trigger.notify();
        }
    }
}

impl<T: Send + Sync> Signal<T> {
    pub fn new(value: T) -> Self {
        Self {
            value: Box::leak(Box::new(RwLock::new(value))),
            source: Box::leak(Box::new(Source::Set(ArcTrigger::new()))),
        }
    }

    /// A memo: its readers run again only when its value changes.
    pub fn derived(compute: impl Fn() -> T + Send + Sync + 'static) -> Self
    where
        T: PartialEq + Default,
    {
        let kept = Self::new(T::default());
        let refresh = move || {
            let (new, mut old) = (compute(), kept.write_untracked());
            std::mem::replace(&mut *old, new) != *old
        };
        Self {
            source: Source::derived(Box::new(refresh)),
            ..kept
        }
    }

    pub fn read(self) -> RwLockReadGuard<'static, T> {
        self.source.track();
        self.read_untracked()
    }

    pub fn read_untracked(self) -> RwLockReadGuard<'static, T> {
        self.source.bring_up_to_date();
        self.value.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn get(self) -> T
    where
        T: Clone,
    {
        self.read().clone()
    }

    /// Readers run later, once the guard is gone.
    pub fn write(self) -> RwLockWriteGuard<'static, T> {
        self.source.notify();
        self.write_untracked()
    }

    pub fn write_untracked(self) -> RwLockWriteGuard<'static, T> {
        self.value.write().unwrap_or_else(PoisonError::into_inner)
    }
}

/// `run` is told whether this is its first time.
pub fn effect(run: Box<dyn Fn(bool)>) {
    Effect::new(move |earlier: Option<()>| run(earlier.is_none()));
}
