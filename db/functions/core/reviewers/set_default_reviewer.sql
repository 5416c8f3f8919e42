create or replace function kj.set_default_reviewer(name text)
returns kj.characters
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.find_reviewer(name), kernel.lock_routing();
  perform kernel.refuse_rerouting(p.id) from kernel.pending p where p.reviewer_id = kernel.default_reviewer();
  update kernel.setting set default_reviewer_id = coalesce(kernel.find_reviewer(name), kernel.find_character(name));
  return kj.character(name);
end $$;

comment on function kj.set_default_reviewer is 'Hand over the role of default reviewer.';
