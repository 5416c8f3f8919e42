create or replace function kj.rewind(
  context text, before bigint, label text, restore bigint default null, changes jsonb default null,
  undone bigint[] default '{}', caveats text default null
)
returns uuid
language plpgsql security definer set search_path = ''
as $$
declare
  here kj.contexts := kj.hold_idle(context);
  source bigint := kernel.find_context(here.id::text);
  since bigint := (kernel.find_prompt(source, before)).version;
  child uuid := kj.fork(here.id::text, label, since);
  fork bigint := kernel.lock_context(child::text);
  kept text;
  told text;
begin
  restore := coalesce(restore, (kj.begin_restore(here.id::text, 'rewind', here.cwd)).id);
  kept := kernel.tell_changes(array(
    select (h.checkpoint).id from kernel.history_of(source) h where (h.checkpoint).version > since and changes is null
  ), 'They still hold later work, which changed');
  perform kj.finish_restore(restore, changes, undone, child::text, before, caveats);
  perform kj.save_draft(child::text, (kj.block(here.id::text, before)).content);
  told := coalesce(
    'The conversation was rewound to here, and the files were not. ' || kept,
    'The conversation and the files were rewound to here, but some later work remains. ' || caveats
  );
  perform kernel.add_block(fork, kernel.actor(), 'system', 'notification', told) where told is not null;
  -- Work in the folder goes on in the fork.
  update kernel.head h set active_at = kernel.now() where h.context_id = fork;
  return child;
end $$;

comment on function kj.rewind is
  'Fork an idle context from just before a prompt, and go on there, with the prompt as the caller''s draft. Alone it '
  'leaves the files as they are. `kj rewind` also gives it the restore that puts them back.';
