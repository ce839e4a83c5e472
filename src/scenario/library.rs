//! The files that have been read, and which of them run together.

use serde::{Deserialize, Serialize};

use super::{Item, Local};
use crate::diagnostic::Diagnostic;
use crate::gguf::{ShardName, file_name};
use crate::hub::RepositoryFile;
use crate::model::{Model, Projector};

/// llama.cpp's `SPEC_VOCAB_MAX_SIZE_DIFFERENCE`.
const MAX_VOCABULARY_DIFFERENCE: u64 = 128;
/// A draft is only of use when it is several times smaller than its model.
const LEAST_DRAFT_RATIO: u64 = 4;

/// Which of the library's files run together, by their indices in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Selection {
    /// `None` until the user or the comparison has picked one; until then the first model is used.
    pub model: Option<usize>,
    pub projector: Option<usize>,
    pub draft: Option<usize>,
    pub adapter: Option<usize>,
    /// The files are the page's own examples.
    pub is_example: bool,
}

/// A model with its companions, and where their files are if they are still to be downloaded.
#[derive(Clone, Debug)]
pub struct Subject {
    pub model: Model,
    pub origin: Option<RepositoryFile>,
    pub projector_origin: Option<RepositoryFile>,
    pub draft_origin: Option<RepositoryFile>,
}

/// A file that was to be among the library's, and could not be read.
#[derive(Clone, Debug, PartialEq)]
pub struct Unread {
    pub path: String,
    pub problem: Diagnostic,
}

pub fn can_draft_for(draft: &Model, model: &Model) -> bool {
    draft.vocabulary.abs_diff(model.vocabulary) <= MAX_VOCABULARY_DIFFERENCE
        && draft.summary().parameters <= model.summary().parameters / LEAST_DRAFT_RATIO
}

/// Whether two files are quantizations of one model, as far as their shapes tell.
fn is_same_model(a: &Model, b: &Model) -> bool {
    a.architecture_name == b.architecture_name
        && a.embedding_length == b.embedding_length
        && a.trunk_layers() == b.trunk_layers()
}

fn folder_of(path: &str) -> &str {
    &path[..path.len() - file_name(path).len()]
}

#[derive(Clone, Debug, Default)]
pub struct Library {
    pub items: Vec<Item>,
    pub unread: Vec<Unread>,
}

impl Library {
    pub fn of(items: Vec<Item>) -> Self {
        Self {
            items,
            unread: Vec::new(),
        }
    }

    /// The file that a path in a command or a log means: one whose folders match too, or else one of that name.
    pub fn index_of(&self, path: &str) -> Option<usize> {
        let first_part = ShardName::siblings(path).swap_remove(0).replace('\\', "/");
        let has_folders = |item: &Item| {
            item.path().contains('/')
                && format!("/{first_part}").ends_with(&format!("/{}", item.path()))
        };
        let has_name =
            |item: &Item| file_name(item.path()).eq_ignore_ascii_case(file_name(&first_part));
        let by_path = self.items.iter().position(has_folders);
        by_path.or_else(|| self.items.iter().position(has_name))
    }

    pub fn find(&self, path: &str) -> Option<&Item> {
        self.items.get(self.index_of(path)?)
    }

    pub fn is_from_repositories(&self) -> bool {
        self.items.iter().all(|item| item.origin.is_some())
    }

    pub fn models(&self) -> impl Iterator<Item = (usize, &Model)> {
        self.items
            .iter()
            .enumerate()
            .filter_map(|(index, item)| Some((index, item.model()?)))
    }

    /// Without the MTP heads, which come with a repository's models and do not run alone.
    fn whole_models(&self) -> impl Iterator<Item = usize> {
        self.models()
            .filter(|(_, model)| !model.is_mtp_head())
            .map(|(index, _)| index)
    }

    /// The models to choose from: all but the draft.
    pub fn candidates(&self, selection: Selection) -> Vec<usize> {
        self.whole_models()
            .filter(|index| selection.draft != Some(*index))
            .collect()
    }

    pub fn model(&self, index: Option<usize>) -> Option<&Model> {
        self.items.get(index?)?.model()
    }

    fn projector(&self, index: Option<usize>) -> Option<&Projector> {
        self.items.get(index?)?.projector()
    }

    /// The index of the model that is shown.
    pub fn chosen(&self, selection: Selection) -> Option<usize> {
        let selected = selection
            .model
            .filter(|index| self.model(Some(*index)).is_some());
        selected
            .or_else(|| self.whole_models().next())
            .or_else(|| self.models().next().map(|(index, _)| index))
    }

    /// The selection with another model, and only those companions that suit it.
    pub fn with_model(&self, selection: Selection, index: usize) -> Selection {
        let mut changed = Selection {
            model: Some(index),
            ..selection
        };
        if let Some(model) = self
            .model(Some(index))
            .filter(|_| self.chosen(selection) != Some(index))
        {
            let was_same = self
                .model(self.chosen(selection))
                .is_some_and(|before| is_same_model(before, model));
            if !was_same {
                changed.projector = selection.projector.and_then(|_| self.own_projector(model));
                changed.adapter = None;
            }
            if !self
                .model(selection.draft)
                .is_some_and(|draft| can_draft_for(draft, model))
            {
                changed.draft = None;
            }
        }
        changed
    }

    /// The projector in a model's folder. Its width alone does not tell whose it is, so the folder must hold no other model.
    fn own_projector(&self, model: &Model) -> Option<usize> {
        let is_beside = |path: &str| folder_of(path) == folder_of(&model.path);
        if self
            .models()
            .any(|(_, other)| is_beside(&other.path) && !is_same_model(other, model))
        {
            return None;
        }
        let is_own = |projector: &Projector| is_beside(&projector.path) && projector.suits(model);
        self.items
            .iter()
            .position(|item| item.projector().is_some_and(is_own))
    }

    /// What a link carries of a repository: only the selected files, as the others can be read again. `None` if
    /// some file cannot.
    pub fn for_link(&self, selection: Selection) -> Option<(Self, Selection)> {
        if !self.is_from_repositories() {
            return None;
        }
        let mut items = Vec::new();
        let mut carry = |index: Option<usize>| {
            items.push(self.items.get(index?)?.clone());
            Some(items.len() - 1)
        };
        let carried = Selection {
            model: carry(self.chosen(selection)),
            projector: carry(selection.projector),
            draft: carry(selection.draft),
            adapter: carry(selection.adapter),
            ..selection
        };
        Some((Self::of(items), carried))
    }

    /// The repository and revision of a lone model, as `hub::Source` reads them.
    pub fn rest_of_repository(&self, selection: Selection) -> Option<String> {
        let [index] = self.candidates(selection)[..] else {
            return None;
        };
        Some(self.items[index].origin.as_ref()?.repository_at_revision())
    }

    /// The selected files, at their paths on the user's disk.
    pub fn subject(&self, selection: Selection, local: &Local) -> Option<Subject> {
        let chosen = self.chosen(selection);
        let draft = selection.draft.filter(|_| selection.draft != chosen);
        let on_disk = |model: &Model| {
            let mut model = model.clone();
            model.path = local.path_of(&model.path);
            model
        };
        let origin = |index: Option<usize>| self.items.get(index?)?.origin.clone();
        let mut model = on_disk(self.model(chosen)?);
        model.draft = self.model(draft).map(on_disk).map(Box::new);
        model.projector = self.projector(selection.projector).cloned();
        if let Some(projector) = &mut model.projector {
            projector.path = local.path_of(&projector.path);
        }
        if let Some(adapter) = selection
            .adapter
            .and_then(|index| self.items.get(index)?.adapter())
        {
            let mut adapter = adapter.clone();
            adapter.path = local.path_of(&adapter.path);
            model.adapters.push(adapter);
        }
        Some(Subject {
            model,
            origin: origin(chosen),
            projector_origin: origin(selection.projector),
            draft_origin: origin(draft),
        })
    }
}
