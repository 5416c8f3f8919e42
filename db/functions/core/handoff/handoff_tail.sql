create or replace function kj.handoff_tail(of_character text default null, most integer default 10)
returns setof kj.block
language plpgsql stable security definer set search_path = ''
as $$
declare
  reader integer := case when of_character is null then kernel.caller() else kernel.find_character(of_character) end;
  log bigint := (
    select c.id from kernel.character r join kernel.context c on c.id = r.log_id
    where r.id = reader and c.state <> 'archived'
  );
begin
  return query select * from kernel.describe_blocks(log, array(
    select newest.r from (
      select r from kernel.revisions(log) r where not r.excluded order by r.position desc limit most
    ) newest order by (newest.r).position
  ));
end $$;

comment on function kj.handoff_tail is
  'The newest notes in a character''s handoff log, oldest first. It creates nothing.';
