create or replace function kj.block(context text, block bigint, at_version bigint default null)
returns kj.block
language plpgsql stable security definer set search_path = ''
as $$
declare
  target bigint := kernel.find_context(context);
begin
  at_version := kernel.require_version(target, at_version);
  return (
    select b from kernel.describe_blocks(target, array[kernel.find_revision(target, block, at_version)], at_version) b
  );
end $$;

comment on function kj.block is 'One block, now or as of a past version.';
