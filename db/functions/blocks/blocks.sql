create or replace function kj.blocks(context text, at_version bigint default null)
returns setof kj.block
language plpgsql stable security definer set search_path = ''
as $$
declare
  target bigint := kernel.find_context(context);
begin
  at_version := kernel.require_version(target, at_version);
  return query select * from kernel.describe_blocks(
    target, array(select r from kernel.revisions(target, at_version) r order by r.position), at_version
  );
end $$;

comment on function kj.blocks is 'A context''s blocks in order, now or as of a past version.';
