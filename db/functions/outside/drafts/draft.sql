create or replace function kj.draft(context text)
returns kj.draft
language plpgsql stable security definer set search_path = ''
as $$
declare
  target bigint := kernel.find_context(context);
  me integer := kernel.actor();
begin
  return (
    select (c.label collate "default", c.uid, coalesce(d.content, ''), coalesce(d.version, 0), d.updated_at)::kj.draft
    from kernel.context c left join kernel.draft d on d.context_id = c.id and d.character_id = me
    where c.id = target
  );
end $$;

comment on function kj.draft is 'The caller''s draft in a context. With none, it is empty.';
