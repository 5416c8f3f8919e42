create or replace function kernel.imported_detail(target bigint, given kj.incoming_block)
returns jsonb
language plpgsql stable
as $$
declare
  detail jsonb := coalesce(given.detail, '{}') - '{covers,keeps}'::text[];
  covered bigint := kernel.imported_id(target, given.covers);
begin
  -- A prompt still marks where a turn began, though that turn is not one of ours.
  if detail ? 'turn' then
    detail := detail || '{"turn": null}';
  end if;
  if covered is not null then
    detail := detail || jsonb_build_object(
      'covers', (kernel.find_revision(target, covered)).position,
      'keeps', array_remove(array(select kernel.imported_id(target, key) from unnest(given.keeps) key), null)
    );
  end if;
  return nullif(detail, '{}');
end $$;

comment on function kernel.imported_detail is 'An incoming block''s detail, referring to blocks by their ids here.';
