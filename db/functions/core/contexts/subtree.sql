create or replace function kj.subtree(context text)
returns setof kj.contexts
language plpgsql stable security definer set search_path = ''
as $$
declare
  root bigint := kernel.find_context(context);
begin
  return query
  select v.* from kernel.descendants(root) below join kernel.context c using (id) join kj.contexts v on v.id = c.uid
  order by below.depth, v.created_at, v.label;
end $$;

comment on function kj.subtree is 'A context and all below it, each after its parent.';
