create or replace function kj.drafts()
returns setof kj.draft
language sql stable security definer set search_path = ''
as $$
  select c.label collate "default", c.uid, d.content, d.version, d.updated_at
  from kernel.draft d join kernel.context c on c.id = d.context_id
  where d.character_id = (select kernel.actor()) and d.content <> ''
  order by d.updated_at desc
$$;

comment on function kj.drafts is 'The caller''s unsent drafts, newest first.';
