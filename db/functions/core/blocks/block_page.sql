create or replace function kj.block_page(
  context text, at_version bigint, past text default null, max_rows integer default 100, backwards boolean default false
)
returns setof kj.block
language plpgsql stable security definer set search_path = ''
as $$
declare
  target bigint := kernel.find_context(context);
begin
  at_version := kernel.require_version(target, at_version);
  return query select * from kernel.describe_blocks(target, array(
    select r from kernel.revisions(target, at_version) r
    where past is null or case when backwards then r.position < past else r.position > past end
    order by case when backwards then r.position end desc, r.position
    limit max_rows
  ), at_version);
end $$;

comment on function kj.block_page is
  'Some of a context''s blocks as of a version: those past a position, going forwards or backwards.';
