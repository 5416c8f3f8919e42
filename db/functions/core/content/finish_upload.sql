create or replace function kj.finish_upload(upload bigint)
returns kj.objects
language plpgsql security definer set search_path = ''
as $$
declare
  whole text;
  earlier bigint;
begin
  perform kernel.grow_upload(upload, 0);
  select encode(sha256(coalesce(string_agg(data, '' order by ordinal), '')), 'hex') into whole
  from kernel.chunk where object_id = upload;

  -- Two uploads of the same bytes take turns, so that the second finds the first.
  perform pg_advisory_xact_lock(hashtextextended(whole, 0));
  update kernel.object o
  set touched_at = kernel.now(), name = coalesce(u.name, o.name),
    -- A checkpoint saves a file without knowing what it is.
    content_type = case o.content_type when 'application/x-checkpoint' then u.content_type else o.content_type end
  from kernel.object u
  where o.hash = whole and u.id = upload returning o.id into earlier;
  if not found then
    update kernel.object set hash = whole where id = upload;
  else
    -- The fresh chunks replace the old, so putting a file again mends a damaged copy.
    delete from kernel.chunk where object_id = earlier;
    update kernel.chunk set object_id = earlier where object_id = upload;
    delete from kernel.object where id = upload;
    delete from kernel.model_copy c where c.hash = whole and c.has_failed;
  end if;
  return kj.object(whole);
end $$;

comment on function kj.finish_upload is 'Hash an upload and keep it, once.';
