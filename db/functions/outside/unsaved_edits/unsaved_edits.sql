create or replace function kj.unsaved_edits()
returns setof kj.unsaved_edit
language sql stable security definer set search_path = ''
as $$
  select e.id, c.label collate "default", c.uid, e.block_id, e.host, e.path, e.base_hash, e.updated_at, e.content
  from kernel.unsaved_edit e left join kernel.context c on c.id = e.context_id
  where e.character_id = (select kernel.actor())
  order by e.updated_at desc
$$;

comment on function kj.unsaved_edits is 'The caller''s unsaved edits, newest first. Nobody else reads them.';
